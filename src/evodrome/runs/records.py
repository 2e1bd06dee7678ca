"""The records that runs and champion files are made of."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, ConfigDict, Field

from evodrome.errors import InputError, suggest
from evodrome.experiments.schema import Experiment
from evodrome.policies.interface import Interface
from evodrome.policies.scaling import InputScaling
from evodrome.settings import Settings
from evodrome.tasks import KINDS
from evodrome.tasks.code import CodeRecord
from evodrome.tasks.guide import Guide

FORMAT_VERSION = 2

# episodes, unseen, fitness, fitness_ci95, and the mean of each metric. Invalid means are None.
Score = dict[str, Any]


def _known_kind(kind: str) -> str:
    if kind not in KINDS:
        raise ValueError(f"no such kind of task. {suggest(kind, KINDS)}")
    return kind


TaskKind = Annotated[str, AfterValidator(_known_kind)]


def check_version(version: Any, what: object) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{what} has format {version}, and this Evodrome reads up to {FORMAT_VERSION}. "
            "Upgrade Evodrome to open it."
        )
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{what} is damaged, or was not written by Evodrome.")


class WorldSource(Settings):
    """The code of a user's world or algorithm, as a record. It is never run from here."""

    sha256: str
    text: str
    fingerprint: str | None = None  # of what it uses from the user's other files
    path: str | None = None  # of the original, from the run's folder

    def matches(self, record: CodeRecord) -> bool:
        return (self.sha256, self.fingerprint) == (record.sha256, record.fingerprint)


class Header(Settings):
    """What a run is. It changes only with edited code, or when a function first returns metrics."""

    experiment: Experiment
    kind: TaskKind
    interface: Interface
    source: WorldSource | None = None
    algorithm_source: WorldSource | None = None
    started_from: str | None = None
    guide: Guide | None = None


class ChampionScore(Settings):
    """How a champion was chosen."""

    generation: int = Field(ge=0)
    stage: int = Field(ge=0)
    meets_goal: bool
    validation: Score
    validated: bool = True  # if not, `validation` is what it scored in training
    closing: bool = False  # chosen because the run ended there, and withdrawn if it goes on
    # Its mean fitness with the episodes of a confirmation that it failed, if that decides its rank.
    pooled_fitness: float | None = None
    # In self-play: its Elo rating, and its share of the points against each champion of its hall,
    # by that one's generation.
    rating: float | None = None
    hall: dict[int, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)


class Candidate(NamedTuple):
    """A champion, or a genome that may become one."""

    standing: ChampionScore
    genome: Any  # a batch of one
    scaling: InputScaling | None = None  # of its inputs; None is the task's own
    hall: tuple[Candidate, ...] = ()  # in self-play: the earlier champions that it has played


class SearchProgress(Settings):
    """How the population's mean fitness has moved since the search last started."""

    age: int = Field(0, ge=0)  # generations
    start: float | None = None
    level: float = 0.0  # the mean over the current window, as far as that has come
    record: float | None = None  # of the last window that made progress
    doublings: int = Field(0, ge=0, le=10)  # of the episodes that each agent plays
    stalled: int = Field(0, ge=0)  # windows, since the last doubling or record


class RunState(Settings):
    """The training loop's state at a checkpoint, beside the algorithm's own."""

    model_config = ConfigDict(frozen=False)

    generations: int = Field(0, ge=0, lt=2**62)
    evaluations: int = Field(0, ge=0, lt=2**62)
    steps: int = Field(0, ge=0, lt=2**62)  # in training
    validation_steps: int = Field(0, ge=0, lt=2**62)  # those that confirm a goal included
    closing_steps: int = Field(0, ge=0, lt=2**62)  # of a closing validation, until the run goes on
    seconds: float = Field(0.0, ge=0)
    stages_passed: int = Field(0, ge=0)
    streak: int = Field(0, ge=0)
    search: SearchProgress = Field(default_factory=SearchProgress)
    idle_reward: float | None = None  # for each step, once it has been measured
    comparable_from: int = Field(0, ge=0)  # earlier generations were scored by other code
    history_hash: str = ""
    digest: str = ""
    solved: bool = False
    heldout: Score | None = None
    # "goal" is the experiment's goal or budget; a number is an exact count of generations.
    until: Literal["goal", "forever"] | int = "goal"
    budget: int | None = Field(None, ge=1)  # in place of the experiment's, if resumed with one
    status: Literal["training", "finished", "stopped", "failed"] = "training"
    error: str | None = None


class Generation(NamedTuple):
    """One row of the history. Generations count from 0; missing and invalid values are None."""

    generation: int
    evaluations: int  # evaluations, steps and seconds are totals so far
    steps: int
    seconds: float
    stage: int
    best: float | None
    mean: float | None
    spread: float | None  # the standard deviation
    worst: float | None
    invalid: int  # agents whose fitness was NaN or infinite
    validation: float | None  # the best candidate's, in generations that validate
    champion: float | None  # the champion's validation fitness
    diversity: float | None
    details: dict[str, Any]  # the algorithm's other statistics, and the metrics' means


class PopulationSample(NamedTuple):
    """The stored agents of a generation, the fittest first."""

    generation: int
    stage: int
    genomes: Any
    fitness: Any
    scaling: InputScaling | None  # of their inputs; None is the task's own
