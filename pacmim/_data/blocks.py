"""Blocks of columns that a user declares."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._base.arguments import one_of
from .._base.messages import Message, Term, listing
from .._contract.inputs import MAX_BLOCK, MAX_DIM, MAX_SMOOTH, DeclaredBlock
from .._storage.pickles import public
from .covariates import Covariates
from .encoder import Encoder
from .read.tables import without_r


@public()
@dataclass(frozen=True)
class Block:
    """Columns that act through indices of their own, as `index()` declares them in a formula.

    Parameters
    ----------
    columns : list of str
        The names of numeric columns or terms. Smooth weights follow their order.
    name : str, optional
        By which settings, `keep` and the results know the block. By default "block1", "block2", and so on.
    weights : {"free", "positive", "smooth"}
        "free" is one index with sparse weights of any sign. "positive" is one index whose weights per standard
        deviation are not negative. "smooth" is up to four, whose weights change smoothly along the columns.

    Examples
    --------
    >>> import pacmim
    >>> pacmim.Block(["lead", "zinc"], name="metals", weights="positive")
    Block(columns=('lead', 'zinc'), name='metals', weights='positive')
    """

    columns: Any
    _: KW_ONLY
    name: str | None = None
    weights: str = "free"

    def __post_init__(self) -> None:
        columns = [self.columns] if isinstance(self.columns, str) or not np.iterable(self.columns) else self.columns
        object.__setattr__(self, "columns", tuple(dict.fromkeys(map(str, columns))))
        if not self.columns:
            raise ValueError("a block needs at least one column")
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise TypeError(f"a block's name must be text, not {self.name!r}")
        one_of(self.weights, "a block's weights", ("free", "positive", "smooth"))


def listed(blocks: Any) -> list[Any]:
    """From None, one block or several."""
    return [] if blocks is None else list(blocks) if isinstance(blocks, list | tuple) else [blocks]


def declare(exog: Covariates, blocks: Any, others: set[str]) -> tuple[DeclaredBlock, ...]:
    """Finds the blocks' columns, and tells the encoder their variables. `others` are the model's other names."""
    encoder, found, owner = exog.encoder, [], dict[int, str]()
    encoder.declared = {}
    for number, block in enumerate(listed(blocks), 1):
        if not isinstance(block, Block):
            example = Term("[pacmim.Block(['a', 'b'])]", 'list(pacmim_block(c("a", "b")))')
            raise TypeError(Message("blocks must be a list such as ", example, f", and cannot hold {block!r}"))
        name = block.name or f"block{number}"
        what = f"block {name!r}"
        columns = list(dict.fromkeys(j for each in block.columns for j in encoder.find_columns(each, what)))
        terms = [next(term for term in encoder.terms if term.start <= j < term.stop) for j in columns]
        variables = list(dict.fromkeys(encoder.variables[j].name for term in terms for j in term.variables))
        if factors := [term.name for term in terms if term.is_factor]:
            raise ValueError(f"{what} holds the factor {factors[0]!r}, but a block's columns must be numbers")
        if shared := [j for j in columns if j in owner]:
            raise ValueError(f"{encoder.columns[shared[0]]!r} is in both block {owner[shared[0]]!r} and {what}")
        if name in encoder.declared or (name in others | encoder.position.keys() and variables != [name]):
            raise ValueError(f"{what} has the name of another block or of a variable; give it another")
        if not np.not_equal(*exog.range)[columns].any():
            raise ValueError(f"{what} has no column that varies: {listing([encoder.columns[j] for j in columns])}")
        if len(columns) > MAX_BLOCK and block.weights != "smooth":
            raise ValueError(f"{what} has {len(columns)} columns; the limit is {MAX_BLOCK}, unless it is smooth")
        owner |= dict.fromkeys(columns, name)
        encoder.declared[name] = variables
        found.append(DeclaredBlock(name, tuple(columns), block.weights))
    if sum(MAX_SMOOTH if each.weights == "smooth" else 1 for each in found) >= MAX_DIM:
        raise ValueError(f"there are too many blocks: the limit is {MAX_DIM - 1}, and a smooth one counts {MAX_SMOOTH}")
    return tuple(found)


def with_kept(blocks: tuple[DeclaredBlock, ...], keep: Any, encoder: Encoder) -> tuple[tuple[DeclaredBlock, ...], Any]:
    """The blocks, with those that `keep` names marked, and its other names."""
    if keep is None or not blocks:
        return blocks, keep
    names = list(map(str, [keep] if isinstance(keep := without_r(keep), str) or not np.iterable(keep) else keep))
    others = [name for name in names if name not in encoder.declared]
    for name, variables in encoder.declared.items():
        if inside := [each for each in others if each in variables]:
            raise ValueError(f"keep names {inside[0]!r}, which acts through block {name!r}; keep the block instead")
    return tuple(each._replace(is_kept=each.name in names) for each in blocks), others
