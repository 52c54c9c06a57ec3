"""The bounds of Steffen (2025) and of Dudeja and Hsu (2018) as calculators, and certificates of a fit's risk.

A calculator returns a `Bound`: its value, whether its assumptions hold, and whether it is vacuous. At ordinary
sample sizes most of the papers' bounds are vacuous. The certificates of `results.certify` are not.
"""

from ._bound import Bound
from ._certificate import Certificate
from ._inverse import sample_size
from ._lemmas import good_degree, gradient_deviation, hermite_bounds, random_start, statistic_deviation
from ._oracle import convergence_rate, oracle_inequality, pac_bayes_bound, theory_lambda
from ._population import (
    HermiteExpansion,
    harmonic_landscape,
    hermite_expansion,
    least_squares_landscape,
    mean_gradient,
    truncate_link,
)
from ._prior_mass import prior_divergence, prior_weight, wavelet_ball
from ._randomized import RandomizedPredictor
from ._recovery import corrected_bound, harmonic_bound, multi_index_bound, single_index_bound, unbounded_link_bound

__all__ = [
    "Bound",
    "Certificate",
    "HermiteExpansion",
    "RandomizedPredictor",
    "convergence_rate",
    "corrected_bound",
    "good_degree",
    "gradient_deviation",
    "harmonic_bound",
    "harmonic_landscape",
    "hermite_bounds",
    "hermite_expansion",
    "least_squares_landscape",
    "mean_gradient",
    "multi_index_bound",
    "oracle_inequality",
    "pac_bayes_bound",
    "prior_divergence",
    "prior_weight",
    "random_start",
    "sample_size",
    "single_index_bound",
    "statistic_deviation",
    "theory_lambda",
    "truncate_link",
    "unbounded_link_bound",
    "wavelet_ball",
]
