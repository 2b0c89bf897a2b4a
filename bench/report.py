"""The report on one dataset, as Markdown."""

from collections.abc import Iterable, Sequence

from bench.comparison import Comparison
from bench.engines import ENGINES
from bench.markdown import table
from bench.targets import Section


def _listed(title: str, items: Iterable[str]) -> list[str]:
    return [f"### {title}", "\n".join(f"- {item}" for item in items) or "None."]


def markdown(title: str, comparison: Comparison, sections: Sequence[Section]) -> str:
    versions = ", ".join(
        f"{name} {result.version}"
        for name, result in comparison.results.items()
        if result.version and (ENGINES[name].is_peer or name == "hopgraph")
    )
    blocks = [f"## {title}", f"Times are medians, with quartiles. Versions: {versions}."]
    builds = {r.version for name, r in comparison.results.items() if not ENGINES[name].is_peer}
    if len(builds - {""}) > 1:
        blocks.append("**The saved results come from more than one build of hopgraph.**")
    for section in sections:
        rows = [[t.name, t.figure, t.goal, t.verdict] for t in section.targets]
        summary = table([["measure", "result", "target", "verdict"], *rows])
        blocks += [f"### {section.title}", summary, *section.tables]
    blocks += _listed("Where a peer wins", (loss for s in sections for loss in s.losses))
    faults = (f"`{key}`: {engine} {fault}" for engine, key, fault in comparison.faults())
    blocks += _listed("Wrong answers and failures", faults)
    unchecked = (
        f"`{k}` on {e}" for e in ("hopgraph", "hopgraph-dql") for k in comparison.unchecked(e)
    )
    blocks += _listed("Answers that no peer checked", unchecked)
    return "\n\n".join(filter(None, blocks)) + "\n"
