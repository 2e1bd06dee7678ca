"""MAP-Elites from pyribs drives the forage world: the longest life for each amount eaten."""

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

import evodrome

with evodrome.Arena("forage") as arena:
    archive = GridArchive(solution_dim=arena.size, dims=[30], ranges=[(0, 30)], seed=1)
    emitter = GaussianEmitter(archive, sigma=0.2, x0=np.zeros(arena.size), batch_size=128, seed=1)
    scheduler = Scheduler(archive, [emitter])
    for _ in range(60):
        # The same episodes every time, so that newcomers are compared fairly with the elites.
        scores = arena.evaluate(scheduler.ask(), episodes=8, seed=0)
        scheduler.tell(scores["fitness"], scores["eaten"][:, None])

    champion = arena.champion(archive.best_elite["solution"])
    champion.save("forager.json")

print(f"{len(archive)} elites. The best lives for {archive.stats.obj_max:.0f} ticks,")
print(f"and for {champion.record.heldout['lifetime']:.0f} in arenas that it has never seen.")
