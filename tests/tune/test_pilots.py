import numpy as np
import pytest

from fastdash import Design, InputError, Observer, Session
from fastdash.lattice.nodes import Data
from fastdash.simulation.pilots import suggest_priors

DESIGN = Design.load("threshold")


def pilot(threshold, seed, design=DESIGN):
    return Observer(design, {"threshold": threshold}, seed).run(Session(design, seed=seed), 40)


@pytest.mark.parametrize("spread", [2, 8])
def test_new_observers_fall_inside_the_suggested_prior(spread):
    rng, held, widths = np.random.default_rng(0), [], []
    for study in range(10):
        pilots = [pilot(truth, 10 * study + i) for i, truth in enumerate(rng.normal(32, spread, 4))]
        prior = suggest_priors(DESIGN, pilots).model.priors["threshold"]
        held.append(np.mean(np.abs(rng.normal(32, spread, 1000) - prior.mean) < 1.96 * prior.sd))
        widths.append(prior.sd)
    assert np.mean(held) > 0.9
    assert spread < np.mean(widths) < spread + 5


def test_one_pilot_gives_a_prior_far_wider_than_its_posterior():
    session = pilot(35, 0)
    estimate = session.estimate().parameters["threshold"]
    prior = suggest_priors(DESIGN, [session]).model.priors["threshold"]
    assert prior.mean == pytest.approx(estimate.mean, abs=0.1)
    assert 2 * estimate.sd < prior.sd < DESIGN.model.priors["threshold"].sd


def test_hard_bounds_and_fixed_values_stay():
    design = DESIGN.replace(parameters={"threshold": {"uniform": [0, 40]}, "slope": {"fixed": 2}})
    priors = suggest_priors(design, [pilot(36, i, design) for i in range(3)]).model.priors
    assert priors["threshold"].support[1] == 40 and priors["threshold"].support[0] > 5
    assert priors["slope"] == design.model.priors["slope"]


def test_useless_pilots_are_refused():
    for pilots in ([], [Session(DESIGN)], [Data(np.zeros(3), np.full(3, 900.0), np.ones(3))]):
        with pytest.raises(InputError):
            suggest_priors(DESIGN, pilots)
