"""Names, lists and counts, kept short."""

from ..._base.summary import number

_NAME_WIDTH = 30


def short(name: object, width: int = _NAME_WIDTH) -> str:
    text = number(name, 4) if isinstance(name, float) else str(name)
    return text if len(text) <= width else f"{text[: width - 13]}...{text[-10:]}"


def few(names: list[str], most: int = 5) -> str:
    return ", ".join(map(short, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
