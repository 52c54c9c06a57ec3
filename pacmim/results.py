"""The classes of what a fit's methods return, for type annotations and for pickles."""

from ._api.stability import Stability
from ._api.validation import CrossValidation
from ._results.checks.loo import LeaveOneOut
from ._results.effects.derivatives import MarginalEffects
from ._results.predictions.prediction import Prediction
from ._summary import Summary

__all__ = ["CrossValidation", "LeaveOneOut", "MarginalEffects", "Prediction", "Stability", "Summary"]
