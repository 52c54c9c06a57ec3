"""The checked data of one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import Message, Term, listing
from .._contract.design import NO_DESIGN, Design
from .._contract.family import Outcome
from .._contract.inputs import Completions, Grouping, Observations
from .covariates import Covariates, Groups
from .encoder import Encoder
from .lags import Past
from .missing.imputation import Imputation
from .new_levels import Unmet, with_new_levels
from .population import Population
from .read.new_rows import NewRows
from .read.tables import without_r
from .rows import Rows, positions
from .variables import Variable, plain

WEIGHTS = ("weights", "freq_weights", "sample_weights")


@dataclass
class Dataset:
    """Finite rows."""

    y: np.ndarray  # as `Observations.y`
    response: Variable  # if it has levels, y holds codes into them
    exog: Covariates
    linear: Covariates
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    groupings: tuple[Groups, ...] = ()
    labels: pd.Index | None = None
    formula: str | None = None
    dropped: int = 0  # rows
    named: dict[str, str] = field(default_factory=dict)  # the columns that gave weights, "offset" or "groups"
    freq_weights: np.ndarray | None = None
    sample_weights: np.ndarray | None = None
    offset_term: Covariates | None = None  # how the offset follows from variables, if that is known
    outcomes: tuple[Any, ...] = ()  # along the last axis of the means: classes, competing causes, or several responses
    is_censored: bool = False
    kept: tuple[str, ...] = ()
    dropped_by: dict[str, int] = field(default_factory=dict)  # in how many dropped rows each column is at fault
    imputation: Imputation | None = None  # exog and linear then hold its first way
    response_encoder: Encoder | None = None  # of a response that a formula computes
    response_encoders: dict[str, Encoder] = field(default_factory=dict)  # the same, of a response's several columns
    design: Design = NO_DESIGN
    event_labels: tuple[Any, ...] = ()  # of censoring and then of each cause, if the events had labels
    past: Past | None = None  # if some variables are lags

    @property
    def units(self) -> int:
        """The number of rows, with their frequencies."""
        return len(self.y) if self.freq_weights is None else round(self.freq_weights.sum())

    @property
    def X(self) -> np.ndarray:
        return self.exog.matrix

    @property
    def columns(self) -> list[str]:
        return self.exog.encoder.columns

    @property
    def groups(self) -> np.ndarray | None:
        """The first grouping's codes."""
        return self.groupings[0].codes if self.groupings else None

    @property
    def group_labels(self) -> tuple[Any, ...]:
        return self.groupings[0].labels if self.groupings else ()

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Those of the indices, then the other linear ones."""
        return {variable.name: variable for side in (self.exog, self.linear) for variable in side.encoder.variables}

    def observed(self, name: str) -> np.ndarray:
        """One variable's (coded) values."""
        if name not in self.variables:
            raise ValueError(f"{name!r} is not a variable of the model, which has {listing(self.variables, 10)}")
        return (self.linear if name in self.linear.encoder.position else self.exog).observed(name)

    def outcome(self) -> Outcome:
        """What a family checks."""
        name, levels = self.response.name, self.response.levels
        are_numbers = bool(levels) and not any(isinstance(level, str) for level in levels)
        is_ordered = self.response.is_ordered or (are_numbers and list(levels) == sorted(levels))
        return Outcome(name, self.y, levels, is_ordered, self.is_censored, self.weights)

    def observations(self) -> Observations:
        """What the engine takes."""
        return Observations(
            self.y,
            self.X,
            self.exog.encoder.blocks,
            self.linear.matrix,
            self.weights,
            self.offset,
            tuple(Grouping(groups.codes, groups.terms) for groups in self.groupings),
            self.freq_weights,
            self.sample_weights,
            self._completions(),
            self.design,
            tuple(self.exog.encoder.pooled.values()),
        )

    def _completions(self) -> Completions | None:
        if self.imputation is None or not self.imputation.gaps:
            return None
        ways = Population(self.exog, self.linear, gaps=self.imputation.gaps).rows().completions
        assert ways is not None
        return ways._replace(log_weight=self.imputation.log_weight)

    def keeping(self, keep: Any) -> "Dataset":
        """With these variables `kept`."""
        names = [keep] if isinstance(keep := without_r(keep), str) or not np.iterable(keep) else keep
        kept = tuple(dict.fromkeys(map(str, names)))
        if unknown := [name for name in kept if name not in self.variables]:
            known = listing(self.variables, 10)
            raise ValueError(f"keep names {listing(unknown)}, which is not a variable of the model; it has {known}")
        return replace(self, kept=kept)

    def with_classes(self) -> "Dataset":
        """For a family of classes, which a number's distinct values then are."""
        if self.y.ndim > 1:
            return self
        y, response = self.y, self.response
        if not response.levels:
            values, codes = np.unique(y, return_inverse=True)
            y, response = codes.astype(float), Variable(response.name, "coded", tuple(map(plain, values)), True)
        return replace(self.with_weights_as_counts(), y=y, response=response, outcomes=response.levels)

    def with_weights_as_counts(self) -> "Dataset":
        """A class or a time has no variance for a weight to divide, so whole weights count units, as in R's polr.

        Fractional weights of times are a sample's, as in coxph.
        """
        if self.weights is None:
            return self
        is_filled = self.imputation is not None and bool(self.imputation.gaps)
        role = "sample_weights" if (self.weights % 1).any() else "freq_weights"
        is_clear = not is_filled if role == "freq_weights" else self.is_censored
        if not is_clear or self.freq_weights is not None or self.sample_weights is not None:
            raise ValueError(
                f"a response of {'times' if self.is_censored else 'classes'} has no variance for weights to divide; "
                "pass counts of units as freq_weights, or a survey's weights as sample_weights"
            )
        changed: dict[str, Any] = {"weights": None, role: self.weights}
        return replace(
            self, named={role if what == "weights" else what: name for what, name in self.named.items()}, **changed
        )

    def take(self, rows: np.ndarray) -> "Dataset":
        """Some of the rows, under the same encoders."""
        columns: dict[str, Any] = {name: getattr(self, name) for name in ("y", "offset", "labels", *WEIGHTS)}
        return replace(
            self,
            exog=self.exog.take(rows),
            linear=self.linear.take(rows),
            offset_term=self.offset_term and self.offset_term.take(rows),
            imputation=self.imputation and self.imputation.take(positions(rows, len(self.y))),
            groupings=tuple(groups.take(rows).without_unused() for groups in self.groupings),
            design=self.design.take(rows).without_unused(),
            **{name: column[rows] for name, column in columns.items() if column is not None},
        )

    def population(
        self, new: Any = None, linear: Any = None, offset: Any = None, weights: Any = None, *, own_groups: bool = False
    ) -> Population:
        """The training rows, or new ones. With `own_groups`, each new row must be of a group that the fit met."""
        if new is not None:
            return NewRows(self, new).population(linear, offset, weights, own_groups)
        if any(argument is not None for argument in (linear, offset, weights)):
            raise ValueError(Message("linear, offset and weights describe new rows, so they need ", Term("new")))
        return self._training

    @cached_property
    def _training(self) -> Population:
        others: dict[str, Any] = {name: getattr(self, what) for what, name in self.named.items() if what != "groups"}
        others |= {each.name: pd.Categorical.from_codes(each.codes, pd.Index(each.labels)) for each in self.groupings}
        for _, own in self.design.items():
            others[own.name] = pd.Categorical.from_codes(own.values, pd.Index(own.levels)) if own.levels else own.values
        if self.y.ndim == 1:
            others[self.response.name] = self.response.decode(self.y)
        return Population(
            self.exog,
            self.linear,
            self.offset,
            self.offset_term,
            self.weights,
            self.groupings,
            counts=self.sample_weights if self.freq_weights is None else self.freq_weights,
            gaps={} if self.imputation is None else self.imputation.given_response,
            others=pd.DataFrame(others),
            labels=self.labels,
            design=self.design,
        )

    def rows_at(self, rows: np.ndarray, settings: Mapping[str, Any]) -> Rows:
        """Some training rows, with the variables in `settings` at those (coded) values."""
        return self._training.rows(rows, settings)

    def rows(
        self,
        new: Any = None,
        linear: Any = None,
        offset: Any = None,
        weights: Any = None,
        *,
        exog_only: bool = False,
        own_groups: bool = False,
    ) -> Rows:
        """All the rows of `population`. With `exog_only`, nothing but X is read.

        Here the training rows' gaps are filled without their response, so that they are predicted as new rows are.
        """
        if exog_only and new is not None:
            return NewRows(self, new).exog_alone().rows()
        population = self.population(new, linear, offset, weights, own_groups=own_groups)
        return population.rows() if new is not None else self.as_new({})

    def as_new(self, unmet: Mapping[str, Unmet]) -> Rows:
        """The training rows, for a fit that has seen neither their response nor these levels."""
        population = self._training
        if self.imputation is not None and self.imputation.gaps:
            population = self.imputation.blind(population)
        return with_new_levels(population, unmet).rows()

    def with_levels_as_groups(self) -> "Dataset":
        """Each pooled factor is a further grouping too."""
        added = (
            Groups.intercepts(name, self.variables[name].levels, self.observed(name).astype(int)).without_unused()
            for name in self.exog.encoder.pooled
        )
        return replace(self, groupings=(*self.groupings, *added))

    def to_payload(self) -> dict[str, Any]:
        """Plain data, for storage."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
            "response": vars(self.response),
            "exog": self.exog.to_payload(),
            "linear": self.linear.to_payload(),
            "offset_term": self.offset_term and self.offset_term.to_payload(),
            "imputation": self.imputation and self.imputation.to_payload(),
            "response_encoder": self.response_encoder and self.response_encoder.to_payload(),
            "response_encoders": {name: own.to_payload() for name, own in self.response_encoders.items()},
            "groupings": [groups.to_payload() for groups in self.groupings],
            "design": self.design.to_payload(),
            "past": self.past and self.past.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Dataset":
        kinds: dict[str, Any] = dict.fromkeys(("exog", "linear", "offset_term"), Covariates)
        kinds |= {"imputation": Imputation, "response_encoder": Encoder, "past": Past}
        parts = {name: kind.from_payload(payload[name]) for name, kind in kinds.items() if payload.get(name)}
        payload = {name: value for name, value in payload.items() if name != "format"}
        parts["response"] = Variable(**payload["response"])
        encoders = payload.get("response_encoders", {})
        parts["response_encoders"] = {name: Encoder.from_payload(own) for name, own in encoders.items()}
        parts["groupings"] = tuple(map(Groups.from_payload, payload.get("groupings", ())))
        parts["design"] = Design.from_payload(payload.get("design", {}))
        return cls(**_up_to_date(payload | parts))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickled models of format 1 hold a Dataset itself."""
        vars(self).update(_up_to_date(state))


def _up_to_date(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had at most one grouping, of intercepts, and an offset that followed no variable."""
    if "groups" not in fields:
        return fields
    fields = fields | {"dropped_by": {}, "response_encoders": {}}
    codes, labels, named = fields.pop("groups"), fields.pop("group_labels"), fields["named"]
    fields["groupings"] = () if codes is None else (Groups.intercepts(named.get("groups", "groups"), labels, codes),)
    if "offset" in named:
        fields["offset_term"] = Covariates(Encoder.of_numbers([named["offset"]]), fields["offset"][:, None])
    return fields
