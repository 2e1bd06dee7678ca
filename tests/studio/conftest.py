import pytest

import evodrome
from tests.studio.client import served


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    """Runs of a champion that laps, and of one that crashes."""
    folder = tmp_path_factory.mktemp("drivers")
    options = {"seed": 1, "threads": 1}
    return (
        evodrome.train("racing-classic", generations=15, out=folder / "good", **options),
        evodrome.train(
            "racing-classic", generations=1, population=2, out=folder / "bad", **options
        ),
    )


@pytest.fixture
def studio(tmp_path):
    with served(tmp_path / "runs") as client:
        yield client
