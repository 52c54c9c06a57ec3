"""Certificates for classes, censored times and groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pacmim import MultiIndex
from pacmim.bounds._certificate import invert_kl
from pacmim.bounds._losses import inverse_follow_up

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, 6000)
DEATH, END = RNG.exponential(np.exp(-1.5 * X)), RNG.exponential(3, 6000)
TABLE = pd.DataFrame({"x": X, "g": np.arange(6000) // 4, "time": np.minimum(DEATH, END), "event": DEATH < END}).assign(
    y=lambda own: X + 0.5 * RNG.normal(size=1500)[own.g] + 0.2 * RNG.normal(size=6000),
    hit=RNG.binomial(1, expit(3 * X)),
    kind=np.digitize(3 * X + RNG.logistic(size=6000), [-2, 2]),
    w=RNG.integers(1, 4, 6000),
)
TRAIN, NEW = TABLE[:300], TABLE[300:]


def fit(formula, **options):
    return MultiIndex.from_formula(formula, TRAIN, dim=1, **options).fit("map", rng=0)


def test_classes():
    res = fit("kind ~ x", family="ordinal")
    scores = res.score(NEW).estimate
    for loss, risk, most in (("brier", scores["brier"], 2), ("error", 1 - scores["accuracy"], 1)):
        found = res.certify(NEW, loss=loss)
        assert found.value == pytest.approx(most * invert_kl(risk / most, np.log(20) / len(NEW)))
        assert found.holds and not found.vacuous
    with pytest.raises(ValueError, match="bounded already"):
        res.certify(NEW, clip=1)


def test_censored_times():
    res = fit("Surv(time, event) ~ x")
    found = res.certify(NEW, times=1)
    truth = np.mean(((DEATH[300:] <= 1) - res.predict(NEW, which="risk", times=1).iloc[:, 0]) ** 2)
    brier = res.score(NEW[:300], times=1).estimate["brier"]
    assert res.certify(NEW[:300], times=1).terms["empirical_risk"] == pytest.approx(brier)
    assert truth < found.value < 1.3 * truth and not found.vacuous
    with pytest.raises(ValueError, match="give times"):
        res.certify(NEW)


@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_the_bound_on_censoring_holds_and_is_near(step):
    rng, failures, slack = np.random.default_rng(0), 0, []
    for _ in range(300):
        death, end = np.ceil(rng.exponential(size=(2, 400)) / step) * step
        y = np.column_stack([np.minimum(death, end), death <= end])
        factors, largest = inverse_follow_up(y, 0.75, np.ones(400), 0.2)
        truth = np.exp(np.minimum(y[:, 0], 0.75) - step)
        failures += (factors < truth)[(y[:, 1] > 0) | (y[:, 0] >= 0.75)].any()
        slack.append(largest / truth.max())
    assert failures < 0.2 * 300 + 3 * np.sqrt(300 * 0.16) and 1 < np.median(slack) < 1.2


@pytest.mark.parametrize("term", ["(1 | g)", "cluster(g)"])
def test_groups_count_once(term):
    res = fit(f"y ~ x + {term}", family="gaussian")
    found, risk = res.certify(NEW, clip=2), np.minimum((NEW.y - res.predict(NEW)) ** 2, 2).mean()
    assert found.holds and found.value == pytest.approx(2 * invert_kl(risk / 2, np.log(20) / 1425))
    assert risk < res.certify(NEW[NEW.w > 1], clip=2).value < 1.5 * risk
    assert not res.certify(TABLE[296:], clip=2).holds
    with pytest.raises(ValueError, match="must name its own"):
        res.certify(NEW.drop(columns="g"), clip=2)


@pytest.mark.parametrize("options", [{"groups": "g"}, {"freq_weights": "w"}, {"sample_weights": "w"}])
def test_half_of_the_rows_certify_a_fit_to_the_rest(options):
    found = fit("hit ~ x", **options).certify(rng=0)
    assert found.predictor.nobs < 0.6 * (TRAIN.w.sum() if "freq_weights" in options else 300)
    assert found.predictor.score(NEW).estimate["brier"] < found.value < 0.4
