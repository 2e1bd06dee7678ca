import pytest

import evodrome
from evodrome.errors import InputError


def test_the_recipe_grows_a_network_whose_score_is_the_papers(tmp_path):
    run = evodrome.train("xor", seed=1, out=tmp_path / "run", threads=1)
    policy = run.champion
    misses = [abs(policy.act([a, b])[0] - (a ^ b)) for a in (0, 1) for b in (0, 1)]
    assert run.summary["solved"]
    assert max(misses) < 0.5
    assert run.summary["heldout"]["fitness"] == pytest.approx((4 - sum(misses)) ** 2)
    assert len(policy.circuit().nodes) > 1


@pytest.mark.parametrize(("algorithm", "memory"), [("neat", True), ("ga", "hidden")])
def test_a_network_that_could_recite_the_answers_is_refused(tmp_path, algorithm, memory):
    with pytest.raises(InputError, match=r"network\.recurrent"):
        evodrome.train(
            "xor", algorithm=algorithm, settings={"network.recurrent": memory}, out=tmp_path / "run"
        )
