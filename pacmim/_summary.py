"""Lines and tables as text, HTML and LaTeX. Every name is escaped: what users wrote stays text."""

import html
import re
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._storage.pickles import public

_WIDTH = 100
_GAP = "   "  # between the facts of one line; HTML and LaTeX would shrink it to one space
_MINUS = re.compile(r"(?<![\w.)-])-(?=\d)")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
)


@public("pacmim.results")
class Summary:
    """A fit's summary: print it, show it in a notebook, or take `as_text()`, `as_html()` or `as_latex()`.

    Parameters
    ----------
    blocks : iterable
        Each is a list of lines, or a DataFrame of text whose first column names its rows.
    """

    def __init__(self, blocks: Iterable[list[str] | pd.DataFrame]) -> None:
        self._blocks = [block for block in blocks if len(block)]

    @property
    def tables(self) -> list[pd.DataFrame]:
        """The tables as they are shown."""
        return [block for block in self._blocks if isinstance(block, pd.DataFrame)]

    def as_text(self) -> str:
        """The summary as it is printed.

        Returns
        -------
        str
            Plain text, with lines wrapped at 100 characters.
        """
        return "\n\n".join(_text_lines(b) if isinstance(b, list) else _text_table(b) for b in self._blocks)

    def as_html(self) -> str:
        """The summary for a web page or a notebook.

        Returns
        -------
        str
            One `div` of paragraphs and tables.
        """
        blocks = [_html_lines(b) if isinstance(b, list) else _html_table(b) for b in self._blocks]
        # The classes keep a notebook from reading what stands between dollar signs as mathematics.
        return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *blocks, "</div>"])

    def as_latex(self) -> str:
        r"""The summary for a paper.

        Returns
        -------
        str
            LaTeX, whose tables need \usepackage{booktabs}.
        """
        return "\n\n".join(
            "\\noindent " + " \\\\\n".join(map(_latex, block)) if isinstance(block, list) else _latex_table(block)
            for block in self._blocks
        )

    __str__ = __repr__ = as_text
    _repr_html_ = as_html
    _repr_latex_ = as_latex


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with an exponent only for the very large and the very small."""
    if not np.isfinite(value):
        return "undefined" if np.isnan(value) else str(value)
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e7 else f"{value + 0.0:.{digits}g}"


def decimals_for(estimate: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> int | None:
    """The decimal places that these intervals' usual width calls for; None where they need an exponent."""
    numbers = np.array([estimate, lower, upper]).reshape(3, -1)
    _, lower, upper = numbers = numbers[:, np.isfinite(numbers).all(axis=0)]
    size = np.abs(numbers).max(initial=0)
    if not 1e-3 < size < 1e7:
        return None
    return max(0, 1 - int(np.floor(np.log10(max(np.median(np.subtract(upper, lower)), size * 1e-3)))))


def interval(estimate: float, lower: float, upper: float, decimals: int | None = None) -> str:
    """`estimate [lower, upper]`, by default to the decimal place that the interval's width calls for."""
    if np.isnan(estimate):
        return "undefined"
    if (decimals := decimals_for(estimate, lower, upper) if decimals is None else decimals) is None:
        return f"{number(estimate)} [{number(lower)}, {number(upper)}]"
    return f"{estimate:z.{decimals}f} [{lower:z.{decimals}f}, {upper:z.{decimals}f}]"


def with_error(estimate: float, error: float, decimals: int | None) -> str:
    """`estimate (error)`."""
    if np.isnan(estimate) or decimals is None:
        return number(estimate) + f" ({number(error, 2)})" * (not np.isnan(estimate))
    return f"{estimate:z.{decimals}f} ({error:.{decimals}f})"


def _rows(table: pd.DataFrame) -> list[list[str]]:
    return [[" ".join(str(cell).splitlines()) for cell in row] for row in [table.columns, *table.to_numpy()]]


def _text_lines(lines: list[str]) -> str:
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines)


def _text_table(table: pd.DataFrame) -> str:
    rows = _rows(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def _html_lines(lines: list[str]) -> str:
    return "<p>" + "<br>\n".join(html.escape(line).replace(_GAP, "&emsp;") for line in lines) + "</p>"


def _html_table(table: pd.DataFrame) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    head, *body = _rows(table)
    return "\n".join(["<table>", row(head, "th"), *(row(cells, "td") for cells in body), "</table>"])


def _latex(text: str) -> str:
    escaped = _MINUS.sub("$-$", text.translate(_LATEX)).replace(r"-\textgreater{}", r"$\to$")
    return escaped.replace("--", "-{}-").replace(_GAP, r"\quad ")


def _latex_table(table: pd.DataFrame) -> str:
    head, *body = [" & ".join(map(_latex, cells)) + r" \\" for cells in _rows(table)]
    begin = r"\begin{center}\begin{tabular}{l" + "r" * (table.shape[1] - 1) + "}"
    return "\n".join([begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}\end{center}"])
