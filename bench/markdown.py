"""Tables and figures as Markdown."""

from collections.abc import Sequence
from statistics import median, quantiles


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. Empty if there is no other."""
    if len(rows) < 2:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{number(ratio)}x"


def spread(values: Sequence[float], scale: float = 1) -> str:
    """The median, with the quartiles if there are several values."""
    text = number(median(values) * scale)
    if len(values) > 1:
        low, _, high = quantiles(values, method="inclusive")
        text += f" ({number(low * scale)}-{number(high * scale)})"
    return text
