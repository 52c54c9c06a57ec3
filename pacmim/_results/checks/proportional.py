"""Whether effects on a hazard change with time."""

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing
from ..._families.hazards import Hazards
from ..fit import Fit
from ..predictions.prediction import mean_response
from ..scale import Scale

_SURE = 0.99
#: Enough rows show some change in any effect. With less than this, a hazard ratio keeps within about 15% of its mean.
_SLIGHT = 0.07


def require_hazards(fit: Fit, what: str) -> Hazards:
    if not isinstance(fit.family, Hazards):
        raise ValueError(Message(Term(what), " needs a survival model, as in Surv(time, event) ~ x"))
    return fit.family


def time_varying_probs(fit: Fit) -> pd.Series:
    """The posterior's for the suspects, and the working model's for the rest."""
    varying, columns = require_hazards(fit, "time_varying_probs").varying, _columns(fit)
    probs = {name: 0.0 if varying is None else varying.probs[own].max(initial=0) for name, own in columns.items()}
    if (changing := fit.posterior.changing()) is not None:
        for name, own in columns.items():
            if (is_own := np.isin(changing[0], own)).any():
                probs[name] = changing[1][:, is_own].any(axis=1).mean()
    return pd.Series(probs, dtype=float, name="time_varying")


def concern(fit: Fit) -> str | None:
    """For a fit that holds some effect constant, against clear evidence."""
    if not isinstance(family := fit.family, Hazards):
        return None
    if (found := family.varying) is not None:
        probs = np.where(np.isin(np.arange(len(found.probs)), found.columns), 0, found.probs)
        remedy = Message("Only the clearest few may change: make strata of some, or end the follow-up earlier.")
    else:
        if "proportional" not in fit.memory:
            predictor = mean_response(fit, fit.data.rows(), Scale("linear", (), "conditional"))
            fit.memory["proportional"] = family.screen(fit.data.observations(), fit.specification, predictor)
        if (found := fit.memory["proportional"]) is None:
            return None
        without = Term("proportional=True", "proportional = TRUE")
        probs, remedy = found.probs, Message("Refit with ", Term("family='cox'"), ", and without ", without, ".")
    is_clear = (probs > _SURE) & (found.sizes > _SLIGHT)
    if not (names := [name for name, own in _columns(fit).items() if is_clear[own].any()]):
        return None
    return Message(
        f"The hazards are not proportional: the effect of {listing(names)} changes with time, but this fit holds it "
        "constant, so its survival, risk and restricted mean are wrong where that differs. ",
        remedy,
    )


def _columns(fit: Fit) -> dict[str, list[int]]:
    """Of each variable, among those of X and then the linear ones."""
    sides = (0, fit.data.exog.encoder), (fit.data.X.shape[1], fit.data.linear.encoder)
    return {
        name: [first + j for first, side in sides for j in side.columns_of_variable.get(name, ())]
        for name in fit.data.variables
    }
