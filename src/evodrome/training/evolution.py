"""One generation: ask, evaluate, validate, tell. It knows nothing of files or clocks."""

import hashlib
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evodrome.engine.contract import Evaluator, Results, draw_episodes
from evodrome.experiments.conditions import holds
from evodrome.experiments.setup import Setup
from evodrome.interface import Episodes
from evodrome.runs.records import Generation, Standing, Tally
from evodrome.training.scores import episode_means, finite, mean_ranges, score
from evodrome.worlds.contract import Task

# Stage, whether the goal is met, validation fitness: compared in that order.
Rank = tuple[int, bool, float]

_SATURATION_EVERY = 10  # generations


class Contender(NamedTuple):
    standing: Standing
    genome: Any

    @property
    def rank(self) -> Rank:
        fitness = self.standing.validation.get("fitness")
        fitness = fitness if isinstance(fitness, float | int) else -math.inf
        return self.standing.stage, self.standing.meets_goal, fitness


class Trial(NamedTuple):
    """A generation that has been scored and has not yet changed anything."""

    genomes: Any
    fitness: NDArray[np.float64]  # invalid scores are -inf
    selection: NDArray[np.float64]  # the same, with the world's bonus
    steps: int
    streak: int
    statistics: dict[str, Any]
    validation: float | None
    new_champion: Contender | None


class Evolution:
    """`attempt` may be abandoned at any point; only `accept` changes the state."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.algorithm = setup.new_algorithm()
        self.tally = Tally()
        self.champion: Contender | None = None
        self._training = setup.experiment.training
        self._curriculum = setup.experiment.curriculum
        self._validation_episodes: dict[Task, Episodes] = {}
        self._validated: tuple[tuple[Task, bytes], Results] | None = None

    @property
    def stage(self) -> int:
        return self._curriculum.stage_after(self.tally.stages_passed)

    def attempt(self, evaluator: Evaluator, judge: Evaluator) -> Trial:
        """Score this generation on `evaluator`, and validate its best on `judge`."""
        generation, training = self.tally.generations, self._training
        task = self.setup.training_task(self.stage, generation)
        episodes = draw_episodes(task, training.episodes, training.seed, "training", generation)
        genomes = self.algorithm.ask()
        results = evaluator.evaluate(task, self.setup.network, genomes, episodes)
        means = episode_means(results, task.metrics)
        fitness = np.where(np.isfinite(means["fitness"]), means["fitness"], -np.inf)
        bonus = task.selection_bonus(results.metrics)
        selection = fitness if bonus is None else fitness + bonus.mean(axis=1)

        streak, passes = 0, False
        if self.tally.stages_passed < len(self._curriculum.stages):
            stage = self._curriculum.stages[self.stage]
            streak = self.tally.streak + 1 if stage.is_met(means) else 0
            passes = streak >= stage.streak
        validation = new_champion = None
        if passes or training.validates(generation):
            validation, new_champion = self._validate(judge, genomes, fitness)

        statistics = self.algorithm.statistics()
        if generation % _SATURATION_EVERY == 0 and self._outputs_have_limits():
            outputs = judge.sample_outputs(task, self.setup.network, genomes, episodes)
            if outputs is not None:
                low, high = self.setup.network.output_range
                at_limit = np.abs(outputs - (low + high) / 2) >= 0.99 * (high - low) / 2
                statistics = {**statistics, "saturation": float(at_limit.mean())}
        if task.metrics:
            totals = {name: finite(means[name].sum() / len(fitness)) for name in task.metrics}
            statistics = {**statistics, "metrics": totals}
        steps = int(results.steps.sum())
        return Trial(
            genomes, fitness, selection, steps, streak, statistics, validation, new_champion
        )

    def accept(self, trial: Trial) -> Generation:
        """Learn from the trial and move on. Returns its row of the history."""
        self.algorithm.tell(trial.selection)
        tally, stage, stages = self.tally, self.stage, self._curriculum.stages
        self.champion = trial.new_champion or self.champion
        assert self.champion is not None  # generation 0 always validates
        tally.generations += 1
        tally.evaluations += len(trial.fitness)
        tally.steps += trial.steps
        chained = tally.history_hash.encode() + trial.fitness.astype("<f8").tobytes()
        tally.history_hash = hashlib.sha256(chained).hexdigest()
        if stages:
            passed = trial.streak >= stages[stage].streak
            tally.stages_passed += passed
            tally.streak = 0 if passed else trial.streak
        tally.solved = (
            bool(stages or self._training.goal)
            and tally.stages_passed >= len(stages)
            and self.champion.standing.meets_goal
        )
        valid = trial.fitness[trial.fitness > -np.inf]
        details = dict(trial.statistics)
        diversity = finite(details.pop("diversity"))
        return Generation(
            tally.generations - 1,
            tally.evaluations,
            tally.steps,
            tally.seconds,
            stage,
            *_summarise(valid),
            len(trial.fitness) - len(valid),
            trial.validation,
            self.champion.standing.validation.get("fitness"),
            diversity,
            details,
        )

    def judge_again(self, judge: Evaluator) -> None:
        """Validate the champion afresh, because the task's code has changed under its score."""
        if not (old := self.champion):
            return
        self.champion = None
        _, new = self._validate(judge, old.genome, np.zeros(1), with_centre=False)
        assert new is not None
        standing = new.standing.model_copy(update={"generation": old.standing.generation})
        self.champion = Contender(standing, old.genome)
        self.tally.solved &= standing.meets_goal

    def digest(self) -> str:
        """A hash of the fitness history and the champion's genome."""
        digest = hashlib.sha256(self.tally.history_hash.encode())
        if self.champion:
            digest.update(self._bytes_of(self.champion.genome))
        return digest.hexdigest()

    def _bytes_of(self, genomes: Any) -> bytes:
        arrays = sorted(self.setup.network.to_arrays(genomes).items())
        return b"".join(array.tobytes() for _, array in arrays)

    def _validation_results(self, judge: Evaluator, task: Task, candidates: Any) -> Results:
        """Elites often lead for generations, and the same episodes would only repeat."""
        question = task, self._bytes_of(candidates)
        if self._validated is None or self._validated[0] != question:
            if task not in self._validation_episodes:
                count, seed = self._training.validation_episodes, self._training.seed
                self._validation_episodes = {task: draw_episodes(task, count, seed, "validation")}
            episodes = self._validation_episodes[task]
            self._validated = (
                question,
                judge.evaluate(task, self.setup.network, candidates, episodes),
            )
        return self._validated[1]

    def _outputs_have_limits(self) -> bool:
        bounded = self.setup.network.settings.output_activation in ("tanh", "sigmoid", "clamped")
        return bounded or self.setup.interface.actions.kind == "continuous"

    def _validate(
        self, judge: Evaluator, genomes: Any, fitness: NDArray[np.float64], with_centre: bool = True
    ) -> tuple[float | None, Contender | None]:
        """The best candidate's validation fitness, and the candidate if it beats the champion."""
        training, network, stage = self._training, self.setup.network, self.stage
        if training.candidates == 1:
            candidates = genomes[fitness.argmax(0, keepdims=True)]
        else:
            candidates = genomes[np.argsort(-fitness, kind="stable")[: training.candidates]]
        if with_centre and (centre := self.algorithm.centre()) is not None:
            candidates = network.join(candidates, centre)
        task = self.setup.validation_task(stage)
        results = self._validation_results(judge, task, candidates)
        means = episode_means(results, task.metrics)
        ranks: list[Rank] = []
        for index in range(len(candidates)):
            own = {name: float(column[index]) for name, column in means.items()}
            valid = math.isfinite(own["fitness"])
            meets_goal = valid and holds(training.goal, own)
            if meets_goal and training.goal_margin:
                ends = mean_ranges(task, results, index, training.goal_margin)
                meets_goal = bool(np.all(holds(training.goal, ends)))
            ranks.append((stage, meets_goal, own["fitness"] if valid else -math.inf))
        best = ranks.index(max(ranks))
        if self.champion and ranks[best] <= self.champion.rank:
            return finite(ranks[best][2]), None
        standing = Standing(
            generation=self.tally.generations,
            stage=stage,
            meets_goal=ranks[best][1],
            validation=score(task, results, best),
        )
        return finite(ranks[best][2]), Contender(standing, candidates[np.array([best])])


def _summarise(
    fitness: NDArray[np.float64],
) -> tuple[float | None, float | None, float | None, float | None]:
    """Best, mean, standard deviation and worst."""
    if not len(fitness):
        return None, None, None, None
    with np.errstate(over="ignore", invalid="ignore"):
        mean = fitness.sum() / len(fitness)
        spread = math.sqrt(np.square(fitness - mean).sum() / len(fitness))
    return float(fitness.max()), finite(mean), finite(spread), float(fitness.min())
