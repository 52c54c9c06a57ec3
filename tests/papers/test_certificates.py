import numpy as np
import pytest
from base_data import base_table
from scipy.stats import binom

from pacmim import HermiteIndex, MultiIndex, SteffenPrior, datasets
from pacmim.bounds._certificate import invert_kl
from pacmim.bounds._pac_bayes import _tightest, certify_by_split, expected_clipped_square

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
TRAIN, NEW = base_table(200), base_table(300, seed=1)


@pytest.fixture(scope="module")
def res():
    return MultiIndex.from_formula("y ~ .", TRAIN).fit("map", rng=0)


@pytest.mark.parametrize("risk", [0.002, 0.04, 0.5, 0.97])
def test_the_held_out_bound_fails_at_most_delta_of_the_time_for_the_worst_losses(risk):
    """Losses of 0 or 1, for which the failure probability is a binomial sum."""
    rows, delta = 150, 0.05
    bounds = np.array([invert_kl(count / rows, -np.log(delta) / rows) for count in range(rows + 1)])
    assert binom.pmf(np.flatnonzero(bounds < risk), rows, risk).sum() <= delta
    assert bounds[0] == pytest.approx(1 - delta ** (1 / rows))


def test_the_expected_clipped_square_by_simulation():
    mean, sd = np.array([0, 0.3, -2, 0.4, 0.6]), np.array([0.1, 0.5, 1, 0, 0])
    losses = np.minimum(np.random.default_rng(0).normal(mean, sd, (100_000, 5)) ** 2, 0.25)
    errors = np.abs(expected_clipped_square(mean, sd, 0.25) - losses.mean(axis=0))
    assert (errors <= 4 * losses.std(axis=0) / np.sqrt(len(losses)) + 1e-9).all()


def test_the_pac_bayes_bound_pays_for_what_it_learns():
    """Features of pure noise: the empirical risk falls, and the true risk is known exactly."""
    rng, rows, features, clip = np.random.default_rng(0), 60, 40, 1.0
    for _ in range(10):
        deviations, residual = 0.1 * rng.normal(size=(rows, features)), 0.2 * rng.normal(size=rows)
        certificate, mean, root = _tightest(residual, deviations, clip, 0.05)
        new = 0.1 * rng.normal(size=(2000, features))
        risk = expected_clipped_square(new @ mean, np.sqrt(np.sum((new @ root) ** 2, axis=1) + 0.04), clip).mean()
        assert certificate.terms["empirical_risk"] < risk < certificate.value
    covariance = root @ root.T
    divergence = (np.trace(covariance) + mean @ mean - features - np.linalg.slogdet(covariance)[1]) / 2
    budget = (divergence + np.log(2 * np.sqrt(rows) / 0.05)) / rows
    assert certificate.value == pytest.approx(invert_kl(certificate.terms["empirical_risk"], budget))


def test_both_certificates_are_useful_on_pursuit():
    sample, clip = datasets.draw("pursuit", 0), 0.25
    res = MultiIndex(sample.y, sample.X).fit("map", rng=0)
    y = sample.f_test + 0.1 * np.random.default_rng(1).normal(size=len(sample.f_test))
    held_out, pac_bayes = res.certify((y[:400], sample.X_test[:400]), clip=clip), res.certify(clip=clip, rng=0)
    X, f = sample.X_test[400:], sample.f_test[400:]
    mean, sd = pac_bayes.predictor.moments(X)
    assert 1 < held_out.value / expected_clipped_square(res.predict(X) - f, np.array(0.1), clip).mean() <= 2
    assert 1 < pac_bayes.value / expected_clipped_square(mean - f, np.hypot(sd, 0.1), clip).mean() <= 4
    assert held_out.holds and pac_bayes.holds and not held_out.vacuous and not pac_bayes.vacuous
    assert not res.oracle_bound().holds


def test_the_prior_sees_only_the_rows_that_the_bound_does_not_count(res):
    seen = []

    def refit(part, generator):
        seen.extend(part.labels)
        return res._fit.posterior

    certificate = certify_by_split(res._fit.data, refit, 0.25, 0.05, np.random.default_rng(0))
    counted = TRAIN.drop(index=seen)
    mean, sd = certificate.predictor.moments(counted)
    assert len(seen) == certificate.terms["rows"] == 100
    risk = expected_clipped_square((mean - counted.y).to_numpy(), sd.to_numpy(), 0.25).mean()
    assert certificate.terms["empirical_risk"] == pytest.approx(risk)


def test_the_randomised_predictor_has_its_moments(res):
    predictor, rows = res.certify(clip=0.25, rng=0).predictor, NEW.iloc[:3]
    draws, (mean, sd) = np.array([predictor.predict(rows, rng=seed) for seed in range(40)]), predictor.moments(rows)
    assert (np.abs(draws.mean(axis=0) - mean) < 4 * sd / np.sqrt(40)).all()
    assert (np.abs(np.log(draws.std(axis=0) / sd)) < 4 / np.sqrt(80)).all()
    assert predictor.predict(NEW, rng=0).iloc[:3].to_numpy() == pytest.approx(draws[0])


def test_held_out_rows_as_a_table_or_a_pair_and_with_gaps(res):
    certificate = res.certify(NEW, clip=0.25)
    assert certificate.terms["empirical_risk"] == pytest.approx(
        np.minimum((NEW.y - res.predict(NEW)) ** 2, 0.25).mean()
    )
    assert certificate == res.certify((NEW.y.to_numpy(), NEW.drop(columns="y")), clip=0.25)
    assert res.certify(NEW, clip=0.25, delta=0.001).value > certificate.value
    gaps = NEW.assign(y=NEW.y.mask(NEW.index == 0), x1=NEW.x1.mask(NEW.index == 1))
    assert res.certify(gaps, clip=0.25) == res.certify(NEW.iloc[2:], clip=0.25)


def test_what_makes_a_certificate_worthless_is_reported(res):
    assert "NOT MET: the held-out rows are not training rows" in str(res.certify(TRAIN, clip=0.25))
    assert res.certify(NEW.iloc[:2], clip=0.25).vacuous
    assert res.certify(NEW.assign(y=NEW.y.to_numpy()[::-1]), clip=0.25).vacuous


def test_chains_that_have_not_mixed_still_get_a_true_certificate():
    res = MultiIndex.from_formula("y ~ .", TRAIN, prior=SteffenPrior("fourier")).fit(warmup=0, draws=1, rng=0)
    fresh = base_table(5000, seed=2)
    assert res.certify(NEW, clip=0.25).value > np.minimum((fresh.y - res.predict(fresh)) ** 2, 0.25).mean()


@pytest.mark.filterwarnings("ignore:column")
def test_hermite_fits_and_transformed_responses():
    res = HermiteIndex.from_formula("np.exp(y) ~ x1 + x2", TRAIN).fit(rng=0)
    certificate = res.certify((np.exp(NEW.y), NEW), clip=1)
    assert res.certify(NEW, clip=1).value == certificate.value
    assert np.minimum((np.exp(NEW.y) - res.predict(NEW)) ** 2, 1).mean() < certificate.value < 0.1


def test_refusals(res):
    for arguments, message in [
        ({"held_out": NEW, "clip": 0}, "clip must be"),
        ({"held_out": NEW, "clip": 1, "delta": 5}, "delta must be"),
        ({"held_out": NEW.drop(columns="y"), "clip": 1}, "a column 'y'"),
        ({"held_out": (NEW.y[:5], NEW), "clip": 1}, "held-out response"),
        ({"held_out": NEW.assign(y=np.nan), "clip": 1}, "no complete rows"),
        ({"clip": 1, "offset": 0}, "need held_out"),
    ]:
        with pytest.raises(ValueError, match=message):
            res.certify(**arguments)
    for formula in ("y ~ scale(x1) + x2", "center(y) ~ x1 + x2"):
        with pytest.raises(ValueError, match="learned from every row"):
            MultiIndex.from_formula(formula, TRAIN).fit("map", rng=0).certify(clip=1)
    assert not MultiIndex.from_formula("y ~ x1 + x2", TRAIN, groups="g").fit("map", rng=0).certify(NEW, clip=1).holds
