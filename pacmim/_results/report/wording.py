"""Names, lists and counts, kept short."""

from collections import defaultdict
from collections.abc import Iterable

from ..._summary import number

_NAME_WIDTH = 30


def short(name: object, width: int = _NAME_WIDTH) -> str:
    text = number(name, 4) if isinstance(name, float) else str(name)
    return text if len(text) <= width else f"{text[: width - 13]}...{text[-10:]}"


def distinct(names: Iterable[object], width: int = _NAME_WIDTH) -> dict[object, str]:
    """Each name `short`. Those that would then read alike keep the part in which they differ, or all of it."""
    shown, alike = {name: short(name, width) for name in names}, defaultdict(list)
    for name, text in shown.items():
        if isinstance(name, str):
            alike[text].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        texts = [str(name) for name in group]
        shared = next((k for k, each in enumerate(zip(*texts, strict=False)) if len(set(each)) > 1), 0)
        start = max(shared - 4, 0)
        cut = [f"...{text[start : start + width - 6]}{'...' * (len(text) > start + width - 6)}" for text in texts]
        shown.update(zip(group, cut if len(set(cut)) == len(cut) else texts, strict=True))
    return shown


def few(names: list[str], most: int = 5) -> str:
    shown = distinct(names[:most])
    return ", ".join(shown[name] for name in names[:most]) + (
        f" and {len(names) - most} more" if len(names) > most else ""
    )


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
