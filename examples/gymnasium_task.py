"""Evolve a controller for a Gymnasium environment, export it, and try it in a plain loop."""

import runpy

import gymnasium

import evodrome

run = evodrome.train("gym:CartPole-v1", seed=1)
evodrome.export(run, "cartpole_policy.py")

# From here on nothing needs Evodrome.
policy = runpy.run_path("cartpole_policy.py")["Policy"]()
environment = gymnasium.make("CartPole-v1")
episodes, total = 20, 0.0
for seed in range(episodes):
    observation, _ = environment.reset(seed=seed)
    policy.reset()
    terminated = truncated = False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = environment.step(policy.act(observation))
        total += reward
print(f"Mean return: {total / episodes}")
