"""Lazy pipelines. Each step adds to one SPARQL query, whose text holds nothing of the caller's."""

import copy
import operator
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeAlias, TypeVar

from hopgraph._names import Names, is_collection
from hopgraph._terms import Literal

# Result, or something that gives one when it is awaited.
R = TypeVar("R")
Explain: TypeAlias = typing.Literal["plan", "profile"]
Aggregate: TypeAlias = typing.Literal["count", "count_distinct", "sum", "mean", "min", "max"]

# The column of what the pipeline has reached.
NODE = "node"


def _extreme(function: str, never_chosen: str) -> str:
    """A gap counts as a term from the far end of the sort order, which is then never returned."""
    found = f"{function}(COALESCE({{0}}, {never_chosen}))"
    return f"IF(sameTerm({found}, {never_chosen}), SAMPLE({{0}}), {found})"


# In SPARQL, one gap leaves any aggregate but COUNT and SAMPLE without a value.
_AGGREGATES = {
    "count": "COUNT({})",
    "count_distinct": "COUNT(DISTINCT {})",
    "sum": "SUM(COALESCE({0}, 0))",
    "mean": "SUM(COALESCE({0}, 0)) / COUNT({0})",
    "min": _extreme("MIN", '"\U0010fffd"^^<zzzz:last>'),
    "max": _extreme("MAX", "<A:>"),
}


@dataclass(frozen=True)
class Condition:
    """A test of a value, for `where`."""

    # An expression in which {0} is the value, and {1} and on are the operands.
    expression: str
    operands: tuple[object, ...] = ()


def _single(value: object) -> object:
    if value is None:
        raise TypeError("nothing compares with None; use exists(), or None in place of a condition")
    if is_collection(value):
        raise TypeError("for any of several values, use one_of")
    return value


def _comparison(sign: str) -> Callable[[object], Condition]:
    return lambda value: Condition(f"{{0}} {sign} {{1}}", (_single(value),))


lt, le, gt, ge = map(_comparison, ["<", "<=", ">", ">="])


def ne(value: object) -> Condition:
    """A value of another type differs too."""
    return Condition("COALESCE({0} != {1}, BOUND({0}))", (_single(value),))


def between(low: object, high: object) -> Condition:
    """Both ends count."""
    return Condition("{0} >= {1} && {0} <= {2}", (_single(low), _single(high)))


def one_of(values: Iterable[object]) -> Condition:
    if not is_collection(values):
        raise TypeError("one_of takes a collection of values")
    return Condition("{0} IN ({1})", (list(values),))


def starts_with(text: str) -> Condition:
    return Condition("STRSTARTS({0}, {1})", (text,))


def contains(text: str) -> Condition:
    return Condition("CONTAINS({0}, {1})", (text,))


def exists() -> Condition:
    return Condition("BOUND({0})")


def _is_matched_as_term(wanted: object) -> bool:
    """Numbers and times are compared by value instead, so that 1 finds 1.0."""
    return isinstance(wanted, str | Literal)


@dataclass(frozen=True)
class Query:
    text: str
    parameters: dict[str, object]
    # The names that the result's columns get.
    columns: list[str]


Runner: TypeAlias = Callable[[Query, float | None, Explain | None], R]


class Pipeline(Generic[R]):
    """A table that has not been computed, with a row for each way through the steps so far.

    Its column "node" has what the last hop reached. Where a step takes a name, that is a column,
    or else a predicate of "node". A step returns a new pipeline and leaves this one as it is.
    """

    def __init__(self, names: Names, runner: Runner[R]) -> None:
        self._names = names
        self._runner = runner
        self._pattern = ""
        self._values: tuple[object, ...] = ()
        self._variables = 0
        self._columns: Mapping[str, str] = {}
        self._order: tuple[tuple[str, bool], ...] = ()

    @classmethod
    def of_nodes(cls, names: Names, runner: Runner[R], ids: Iterable[str | int]) -> Self:
        start = cls(names, runner)
        node = start._reach()
        start._add(f"VALUES {node} {{ {start._bind([names.node(each) for each in ids])} }}")
        return start

    @classmethod
    def of_matches(cls, names: Names, runner: Runner[R], wanted: Mapping[str, object]) -> Self:
        # One of the conditions finds the nodes, and the others test them.
        finders = [name for name, value in wanted.items() if value is not None and name != NODE]
        if not finders:
            raise ValueError("name a predicate that the nodes have, such as name=exists()")
        finder = max(finders, key=lambda name: _is_matched_as_term(wanted[name]))
        start = cls(names, runner)
        node = start._reach()
        found = start._matching(finder, wanted[finder])
        is_distinct = _is_matched_as_term(wanted[finder])
        start._add(found if is_distinct else f"{{ SELECT DISTINCT {node} {{ {found} }} }}")
        return start.where({name: value for name, value in wanted.items() if name != finder})

    def out(self, predicate: str, *others: str) -> Self:
        """Goes to the objects of any of the predicates."""
        return self._hop("{}", predicate, *others)

    def in_(self, predicate: str, *others: str) -> Self:
        """Goes against the edges, to their subjects."""
        return self._hop("^{}", predicate, *others)

    def reach(self, predicate: str, *others: str, backwards: bool = False) -> Self:
        """Goes once to each node that is one or more hops away."""
        return self._hop("^{}+" if backwards else "{}+", predicate, *others)

    def where(self, conditions: Mapping[str, object] | None = None, /, **more: object) -> Self:
        """Keeps the rows where each name has the value, or one that meets the Condition.

        None asks for no value at all.
        """
        step = copy.copy(self)
        for name, wanted in {**(conditions or {}), **more}.items():
            if name in step._columns:
                step._add(f"FILTER ({step._test(step._columns[name], wanted)})")
            elif wanted is None:
                step._add(f"FILTER NOT EXISTS {{ {step._matching(name, exists())} }}")
            elif _is_matched_as_term(wanted):
                step._add(step._matching(name, wanted))
            else:
                step._add(f"FILTER EXISTS {{ {step._matching(name, wanted)} }}")
        return step

    def keep(self, *names: str, **renamed: str) -> Self:
        """Adds columns, which stay through later hops."""
        step = copy.copy(self)
        step._columns = {**step._columns, **step._resolve(names, renamed)}
        return step

    def select(self, *names: str, **renamed: str) -> Self:
        """Leaves just these columns."""
        if not names and not renamed:
            raise ValueError("select needs a column")
        step = copy.copy(self)
        step._columns = step._resolve(names, renamed)
        return step

    def distinct(self) -> Self:
        step = copy.copy(self)
        variables = step._selected()
        if any(variable not in variables for variable, _ in step._order):
            raise ValueError("distinct would lose the order; put order_by after it")
        step._nest("DISTINCT " + " ".join(variables))
        return step

    def order_by(self, name: str, *others: str, descending: bool = False) -> Self:
        """Sorts the rows, and leaves ties in the order of any earlier order_by."""
        step = copy.copy(self)
        keys = step._resolve((name, *others), {}).values()
        step._order = (*((key, descending) for key in keys), *step._order)
        return step

    def limit(self, count: int, offset: int = 0) -> Self:
        step = copy.copy(self)
        count, offset = operator.index(count), operator.index(offset)
        if count < 0 or offset < 0:
            raise ValueError("a limit and an offset cannot be negative")
        kept = dict.fromkeys([*step._selected(), *(variable for variable, _ in step._order)])
        cut = f"{step._order_clause()} LIMIT {step._bind(count)} OFFSET {step._bind(offset)}"
        step._nest(" ".join(kept), cut)
        return step

    def group_by(self, *names: str, **renamed: str) -> "Groups[R]":
        """Without names, all rows are one group."""
        step = copy.copy(self)
        return Groups(step, step._resolve(names, renamed))

    def count(self) -> "Pipeline[R]":
        """One row, with the number of rows."""
        return self.group_by().count()

    def query(self) -> Query:
        """What `run` sends."""
        # Two columns may share a variable, which SELECT lists only once.
        seen: dict[str, None] = {}
        for number, variable in enumerate(self._columns.values()):
            seen[f"({variable} AS ?c{number})" if variable in seen else variable] = None
        return Query(
            f"SELECT {' '.join(seen)} {{ {self._pattern}}}{self._order_clause()}",
            {f"p{number}": value for number, value in enumerate(self._values)},
            list(self._columns),
        )

    def run(self, *, timeout: float | None = None, explain: Explain | None = None) -> R:
        return self._runner(self.query(), timeout, explain)

    def __repr__(self) -> str:
        return f"<Pipeline {self.query().text}>"

    # The methods below change the pipeline, so they are called only on a fresh copy.

    def _add(self, pattern: str) -> None:
        self._pattern += pattern + " "

    def _nest(self, selection: str, modifiers: str = "") -> None:
        self._pattern = f"{{ SELECT {selection} {{ {self._pattern}}}{modifiers} }} "

    def _bind(self, value: object) -> str:
        self._values += (value,)
        return f"$p{len(self._values) - 1}"

    def _new_variable(self) -> str:
        self._variables += 1
        return f"?v{self._variables}"

    def _reach(self) -> str:
        self._columns = {**self._columns, NODE: self._new_variable()}
        return self._columns[NODE]

    def _edge(self, predicate: str) -> str:
        """The subject and the predicate of a triple pattern."""
        return f"{self._node(predicate)} {self._bind(self._names.predicate(predicate))}"

    def _node(self, needed_for: str) -> str:
        if NODE not in self._columns:
            raise ValueError(
                f"{needed_for!r} is not among the columns {list(self._columns)}, and without "
                f"{NODE!r} among them it cannot be a predicate"
            )
        return self._columns[NODE]

    def _hop(self, form: str, *predicates: str) -> Self:
        step = copy.copy(self)
        source = step._node(predicates[0])
        path = "|".join(step._bind(step._names.predicate(each)) for each in predicates)
        path = form.format(f"({path})" if len(predicates) > 1 else path)
        step._add(f"{source} {path} {step._reach()} .")
        return step

    def _test(self, variable: str, wanted: object) -> str:
        if wanted is None:
            return f"!BOUND({variable})"
        condition = wanted if isinstance(wanted, Condition) else _comparison("=")(wanted)
        return condition.expression.format(variable, *map(self._bind, condition.operands))

    def _matching(self, predicate: str, wanted: object) -> str:
        if _is_matched_as_term(wanted):
            return f"{self._edge(predicate)} {self._bind(wanted)} ."
        value = self._new_variable()
        return f"{self._edge(predicate)} {value} FILTER ({self._test(value, wanted)})"

    def _variable_of(self, name: str) -> str:
        if name in self._columns:
            return self._columns[name]
        value = self._new_variable()
        self._add(f"OPTIONAL {{ {self._edge(name)} {value} }}")
        return value

    def _resolve(self, names: Iterable[str], renamed: Mapping[str, str]) -> dict[str, str]:
        """Variables by the names of their columns."""
        if NODE in renamed:
            raise ValueError(f"only a hop makes the column {NODE!r}")
        sources = {**{name: name for name in names}, **renamed}
        variables = {name: self._variable_of(name) for name in dict.fromkeys(sources.values())}
        return {column: variables[source] for column, source in sources.items()}

    def _selected(self) -> list[str]:
        return list(dict.fromkeys(self._columns.values()))

    def _order_clause(self) -> str:
        keys = [f"DESC({key})" if descending else key for key, descending in self._order]
        return " ORDER BY " + " ".join(keys) if keys else ""


class Groups(Generic[R]):
    """Each aggregate gives a pipeline with one row for each group: its keys, and the aggregates."""

    def __init__(self, rows: Pipeline[R], keys: Mapping[str, str]) -> None:
        self._rows = rows
        self._keys = keys

    def count(self) -> Pipeline[R]:
        return self.aggregate(count=("*", "count"))

    def sum(self, name: str) -> Pipeline[R]:
        return self.aggregate(sum=(name, "sum"))

    def mean(self, name: str) -> Pipeline[R]:
        return self.aggregate(mean=(name, "mean"))

    def min(self, name: str) -> Pipeline[R]:
        return self.aggregate(min=(name, "min"))

    def max(self, name: str) -> Pipeline[R]:
        return self.aggregate(max=(name, "max"))

    def aggregate(self, **columns: tuple[str, Aggregate]) -> Pipeline[R]:
        """Each column is a name and a function, which skips gaps. ("*", "count") counts rows."""
        if not columns or columns.keys() & {NODE, *self._keys}:
            raise ValueError(f"aggregates need names other than {[NODE, *self._keys]}")
        step = copy.copy(self._rows)
        inputs = step._resolve((name for name, _ in columns.values() if name != "*"), {})
        keys = list(dict.fromkeys(self._keys.values()))
        step._columns, step._order = dict(self._keys), ()
        selection = keys.copy()
        for column, (name, function) in columns.items():
            if function not in _AGGREGATES or (name == "*" and function != "count"):
                raise ValueError(f"{function!r} of {name!r} is not an aggregate")
            step._columns[column] = step._new_variable()
            call = _AGGREGATES[function].format(inputs.get(name, name))
            selection.append(f"({call} AS {step._columns[column]})")
        step._nest(" ".join(selection), " GROUP BY " + " ".join(keys) if keys else "")
        return step


class PipelineSource(ABC, Generic[R]):
    """Where pipelines start."""

    _names: Names

    def node(self, *ids: str | int) -> Pipeline[R]:
        """Starts at the nodes with these uids or IRIs."""
        return Pipeline.of_nodes(self._names, self._run_pipeline, ids)

    def nodes(
        self, conditions: Mapping[str, object] | None = None, /, **more: object
    ) -> Pipeline[R]:
        """Starts at every node that meets the conditions, which are as for `where`."""
        return Pipeline.of_matches(self._names, self._run_pipeline, {**(conditions or {}), **more})

    @abstractmethod
    def _run_pipeline(self, query: Query, timeout: float | None, explain: Explain | None) -> R: ...
