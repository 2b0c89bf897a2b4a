"""Compares the engines' measurements, as Markdown. Ratios are to the first engine."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean, median, quantiles

from bench.measure import Measurement, Timings


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def _agree(first: Timings, second: Timings) -> bool:
    return all(a == b for a, b in zip(first.digests, second.digests, strict=False))


def _ratio(base: Timings, other: Timings, limit: float) -> float | None:
    """Of the medians over the runs that both made. A timeout counts as the limit."""
    if base.error or other.error or not _agree(base, other):
        return None
    runs = min(len(base.seconds), len(other.seconds)) or None
    return median(other.seconds[:runs] or [limit]) / median(base.seconds[:runs] or [limit])


def _time_cell(timings: Timings, limit: float) -> str:
    if timings.timed_out:
        return f"> {_milliseconds(limit)}"
    if timings.error:
        return "error"
    text = _milliseconds(median(timings.seconds))
    if len(timings.seconds) > 1:
        low, _, high = quantiles(timings.seconds, method="inclusive")
        text += f" ({_milliseconds(low)}-{_milliseconds(high)})"
    return text


def _ratio_cell(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def load_table(results: dict[str, Measurement]) -> str:
    base = next(iter(results.values()))
    rows = [["engine", "load, s", "ratio", "on disk, MB"]]
    for name, result in results.items():
        ratio = _ratio_cell(result.load_seconds / base.load_seconds)
        rows.append([name, f"{result.load_seconds:.2f}", ratio, f"{result.store_bytes / 1e6:.0f}"])
    return _table(rows)


def query_table(results: dict[str, Measurement], limit: float) -> str:
    """Medians in milliseconds, with the quartiles."""
    (base_name, base), *others = results.items()
    rows = [["query", "rows", f"{base_name}, ms"]]
    for query, timings in base.queries.items():
        rows.append([query, f"{median(timings.rows or [0]):.0f}", _time_cell(timings, limit)])
    rows.append(["geometric mean", "", ""])
    for name, result in others:
        rows[0] += [f"{name}, ms", "ratio"]
        ratios = []
        for row, (query, timings) in zip(rows[1:], result.queries.items(), strict=False):
            ratio = _ratio(base.queries[query], timings, limit)
            row.extend([_time_cell(timings, limit), _ratio_cell(ratio)])
            ratios += [ratio] if ratio else []
        mean = geometric_mean(ratios) if ratios else None
        rows[-1] += [f"of {len(ratios)} queries", _ratio_cell(mean)]
    return _table(rows)


def problems(results: dict[str, Measurement]) -> Iterator[str]:
    """The errors, and the answers that differ from those of the first engine that gave any."""
    for query in next(iter(results.values())).queries:
        timings = {name: result.queries[query] for name, result in results.items()}
        answering = [name for name in timings if timings[name].digests]
        for name, own in timings.items():
            if own.error:
                yield f"{query}: {name} failed: {own.error}"
            elif own.digests and not _agree(own, timings[answering[0]]):
                yield f"{query}: the answers of {name} and {answering[0]} differ"
