"""The bare loop: ask for networks, score them yourself, and tell the scores. NEAT learns XOR."""

import evodrome

CASES = {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0}


def score(policy):
    return 4 - sum((policy.act(bits)[0] - answer) ** 2 for bits, answer in CASES.items())


optimiser = evodrome.Optimiser(inputs=2, outputs=1, algorithm="neat", population=150, seed=1)
while optimiser.best_fitness < 3.9 and optimiser.generation < 500:
    optimiser.tell([score(policy) for policy in optimiser.ask()])

best = optimiser.best
print(f"After {optimiser.generation} generations:", [round(best.act(bits)[0]) for bits in CASES])
best.save("xor.json")
