"""Whether learned noise should be free to change far more than it usually may.

That freedom lets a few precise rows draw the whole link to themselves. So it is given only where the usual bound
binds, the evidence is then far higher, and the mean is fitted about as well.
"""

import numpy as np

from .._contract.inputs import Observations
from .._contract.posterior import Posterior

_ROWS = 2000
_BINDING = 1.1  # a range of the log standard deviation, of the 2 that the bound allows
_LEAST_GAIN = 8.0  # in log evidence
_MOST_LOSS = 0.1  # in the logarithm of the mean squared residual


def is_cramped(best: Posterior, data: Observations) -> bool:
    sd = best.noise_sd(data.X[:: -(-len(data.y) // _ROWS)], None, np.zeros(1, int))
    return bool(best.variance_probs.any() and np.ptp(np.log(sd)) > _BINDING)


def is_better(wide: Posterior, usual: Posterior) -> bool:
    gain, loss = (wide.trace[name][0] - usual.trace[name][0] for name in ("log_evidence", "log_risk"))
    return bool(gain > _LEAST_GAIN and loss < _MOST_LOSS)
