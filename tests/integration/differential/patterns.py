"""Random graph patterns and SELECTs.

Each group is built around an anchor, a node variable that it always binds and shares with the
group around it. That keeps answers from being empty or, in a large world, enormous.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from .data import LINKS, OBJECTS, SORT_OF, Sort, World
from .expressions import LETTERS, Expressions
from .syntax import Syntax, node, optional, text


@dataclass
class Group:
    anchors: list[str]  # Node variables that every solution binds.
    scope: list[str] = field(default_factory=list)
    elements: list[Syntax] = field(default_factory=list)
    tested: set[str] = field(default_factory=set)  # Variables in its own EXISTS filters.
    private: set[str] = field(default_factory=set)  # Those of inner groups, out of scope there.

    def syntax(self) -> Syntax:
        return node("group", "{", *map(optional, self.elements), "}")

    def see(self, *terms: str) -> None:
        self.scope = list(dict.fromkeys([*self.scope, *(t for t in terms if t in SORT_OF)]))


class Patterns:
    """Draws the parts of one request."""

    def __init__(self, world: World) -> None:
        self.world = world
        # Cleared by a form on which Oxigraph may differ. Plans and deployments must still agree.
        self.portable = True
        # Set once a path may have bound a node variable to a literal.
        self.loose_nodes = False
        self._random = world.random
        self._choice = world.random.choice
        self._chance = world.chance
        self._budget = self._random.randint(1, 6 if world.large else 9)
        self._optional_depth = 0
        self._in_exists = False
        self._in_graph_variable = False

    def leave_open(self) -> None:
        self.portable = False

    def group(self, anchor: str) -> Group:
        group = Group([anchor])
        group.elements.append(self._triple(group) if self._chance(0.9) else self._path(group))
        makers: dict[Callable[[Group], Syntax], int] = {
            self._triple: 14,
            self._filter: 5,
            self._optional: 4,
            self._union: 3,
            self._exists: 3,
            self._graph: 3,
            self._path: 2,
            self._nested: 1,
        }
        # The standard's substitution into these, under EXISTS, is known to be ill-defined.
        if not self._in_exists:
            makers |= {self._bind: 3, self._values: 2, self._minus: 2, self._subquery: 3}
        while self._budget > 0 and self._chance(0.7):
            self._budget -= 1
            [make] = self._random.choices(list(makers), list(makers.values()))
            group.elements.append(make(group))
        if group.private & set(group.scope):
            self.leave_open()  # Oxigraph lets an outer binding reach an inner group's EXISTS.
        group.private |= group.tested - set(group.scope)
        return group

    def select(self, anchor: str, dataset: Syntax | None = None) -> tuple[Syntax, list[str], bool]:
        """Returns the query, its columns and whether it is ordered. No dataset means a subquery."""
        where = self.group(anchor)
        columns = self._random.sample(where.scope, self._random.randint(1, len(where.scope)))
        aggregated = self._chance(0.3)
        if aggregated:
            del columns[self._random.randint(0, 2) :]
        if dataset is None and anchor not in columns and (self.world.large or self._chance(0.8)):
            columns.append(anchor)
        projection: list[Syntax | str] = [*columns]
        modifiers: list[Syntax | str] = []
        if aggregated:
            modifiers += ["GROUP BY", *columns] if columns else []
            if self._chance(0.2):
                modifiers.append(optional("HAVING (", self._aggregate(where), "> 1 )"))
            for name in [v for v in Sort.INTEGER.variables if v not in where.scope][:2]:
                projection.append(text("(", self._aggregate(where), f"AS {name})"))
                columns.append(name)
        # The order of blank nodes differs between stores.
        ordered = bool(columns) and not self.world.has_blank_nodes and self._chance(0.35)
        if ordered:
            modifiers += self._order_and_slice(columns)
        distinct = optional("DISTINCT") if self._chance(0.3) else ""
        head = text("SELECT", distinct, *(projection or ["(COUNT(*) AS ?count)"]))
        return text(head, dataset or "", where.syntax(), *modifiers), columns, ordered

    def values(self, scope: list[str]) -> tuple[Syntax, list[str]]:
        names = list(dict.fromkeys(self._choice([*scope, "?i", "?x"]) for _ in range(2)))
        rows = [
            optional("(", *(self._value(name) for name in names), ")")
            for _ in range(self._random.randint(1, 6))
        ]
        return text("VALUES (", *names, ") {", *rows, "}"), names

    def _value(self, name: str) -> str:
        return "UNDEF" if self._chance(0.3) else self.world.constant(SORT_OF[name])

    def _expression(self, group: Group, letter: str) -> Syntax:
        return Expressions(self.world, group.scope, self.leave_open).draw(letter)

    def _variable(self, group: Group, sort: Sort) -> str:
        """Mostly a new one; otherwise it closes a cycle or repeats within a pattern."""
        unused = [name for name in sort.variables if name not in group.scope + group.anchors]
        return self._choice(unused if unused and self._chance(0.85) else sort.variables)

    def _term(self, group: Group, sort: Sort) -> str:
        rarely = self._chance(0.03 if self.world.large else 0.12)
        return self.world.constant(sort) if rarely else self._variable(group, sort)

    def _link(self, group: Group, predicate: Syntax | str, sort: Sort) -> Syntax:
        """A pattern between one of the group's anchors and another term."""
        ends = [self._choice(group.anchors), self._term(group, sort)]
        if group.scope and not self.world.large and self._chance(0.08):
            ends[0] = self._term(group, Sort.NODE)
        if sort == Sort.NODE and self._chance(0.35):
            ends.reverse()
        group.see(*ends)
        group.anchors += [end for end in ends if SORT_OF.get(end) == Sort.NODE]
        return text(ends[0], predicate, ends[1], ".")

    def _triple(self, group: Group) -> Syntax:
        if self._chance(0.05):
            group.see(anchor := self._choice(group.anchors))
            return text(":hub :hub", anchor, ".")
        if self._chance(0.1):
            group.see(predicate := self._variable(group, Sort.PREDICATE))
            return self._link(group, predicate, Sort.ANY)
        predicate = self.world.constant(Sort.PREDICATE)
        return self._link(group, predicate, OBJECTS[predicate])

    def _path(self, group: Group) -> Syntax:
        return self._link(group, self._path_expression(2), Sort.NODE)

    def _path_expression(self, depth: int) -> Syntax:
        if depth == 0 or self._chance(0.4 - 0.2 * (depth - 1)):
            return node("path", self._choice(LINKS))
        operator = self._choice("//||^++**?!")
        inner = self._path_expression(depth - 1)
        if operator in "*?!":
            self.loose_nodes = True
        if operator in "*?":
            # Oxigraph gives no zero-length match to a term that the graph lacks.
            self.leave_open()
        if operator in "|!":
            # Oxigraph drops the duplicates that the standard's union keeps.
            self.leave_open()
        match operator:
            case "/" | "|":
                return node("path", "(", inner, operator, self._path_expression(depth - 1), ")")
            case "^":
                return node("path", "(^", inner, ")")
            case "!" if not self.world.large:
                return node("path", self._choice(["(!:p)", "(!(:any|^:q))", "(!^:parent)"]))
            case "!":
                return inner
        if self.world.large:
            return node("path", f"(:parent{operator})" if depth == 2 else ":parent")
        return node("path", "(", inner, operator, ")")

    def _inner(self, group: Group, visible: bool = True) -> Syntax:
        inner = self.group(self._choice(group.anchors))
        group.private |= inner.private
        if visible:
            group.see(*inner.scope)
        return inner.syntax()

    def _nested(self, group: Group) -> Syntax:
        return self._inner(group)

    def _optional(self, group: Group) -> Syntax:
        self._open_under_optionals(2)
        self._optional_depth += 1
        inner = self._inner(group)
        self._optional_depth -= 1
        return text("OPTIONAL", inner)

    def _union(self, group: Group) -> Syntax:
        return text(self._inner(group), optional("UNION", self._inner(group)))

    def _minus(self, group: Group) -> Syntax:
        self._open_under_graph_variable()
        self._open_under_optionals(1)
        if self.world.large:
            self.leave_open()  # Oxigraph may compare every pair of rows, which takes many minutes.
        return text("MINUS", self._inner(group, visible=False))

    def _filter(self, group: Group) -> Syntax:
        return text("FILTER (", self._expression(group, "B"), ")")

    def _exists(self, group: Group) -> Syntax:
        outer, self._in_exists = self._in_exists, True
        test = node("B", self._choice(["EXISTS", "NOT EXISTS"]), self._inner(group, visible=False))
        self._in_exists = outer
        group.tested |= set(str(test).split()) & set(SORT_OF)
        if self._chance(0.2):
            test = node("B", test, self._choice(["||", "&&"]), self._expression(group, "B"))
        return text("FILTER (", test, ")")

    def _bind(self, group: Group) -> Syntax:
        free = [name for sort in LETTERS for name in sort.variables if name not in group.scope]
        if not free:
            return text()
        name = self._choice(free)
        value = self._expression(group, LETTERS[SORT_OF[name]])
        group.see(name)
        return text("BIND (", value, f"AS {name})")

    def _values(self, group: Group) -> Syntax:
        syntax, names = self.values(group.scope)
        group.see(*names)
        return syntax

    def _graph(self, group: Group) -> Syntax:
        self._open_under_graph_variable()
        name = self._choice([self.world.constant(Sort.GRAPH), *Sort.GRAPH.variables])
        outer, self._in_graph_variable = self._in_graph_variable, name in SORT_OF
        inner = self._inner(group)
        self._in_graph_variable = outer
        group.see(name)
        return text("GRAPH", name, inner)

    def _subquery(self, group: Group) -> Syntax:
        self._open_under_graph_variable()
        self._open_under_optionals(1)
        query, columns, _ = self.select(self._choice(group.anchors))
        group.see(*columns)
        return text("{", query, "}")

    def _open_under_optionals(self, depth: int) -> None:
        # Oxigraph lets the rows before an OPTIONAL reach a MINUS, a subquery or a third OPTIONAL in
        # it, where the standard evaluates each on its own.
        if self._optional_depth >= depth:
            self.leave_open()

    def _open_under_graph_variable(self) -> None:
        # Oxigraph pushes the variable into the triple patterns, where the standard evaluates the
        # whole group once for each graph.
        if self._in_graph_variable:
            self.leave_open()

    def _aggregate(self, where: Group) -> Syntax:
        """An integer that does not depend on the order of the rows."""
        distinct = "DISTINCT" if self._chance(0.3) else ""
        form = self._choice(["COUNT", "COUNT", "*", "SUM", "MIN", "MAX", "AVG", "GROUP_CONCAT"])
        if form == "*" and distinct and " / " in str(where.syntax()):
            # Oxigraph tells rows apart by the nodes inside a path, which are no variables.
            self.leave_open()
        if form in ("COUNT", "*"):
            return text("COUNT(", distinct, "*" if form == "*" else self._choice(where.scope), ")")
        letter, default = ("S", '""') if form == "GROUP_CONCAT" else ("I", "0")
        operand = self._expression(where, letter)
        if self._chance(0.6):
            operand = text("COALESCE(", operand, ",", default, ")")
        elif form in ("MIN", "MAX"):
            # An error among the operands may be skipped, or may spoil the result.
            self.leave_open()
        call = text(f"{form}(", distinct, operand, ")")
        if form == "AVG":
            return text("xsd:integer(FLOOR(10 *", call, "))")
        return text("STRLEN(", call, ")") if form == "GROUP_CONCAT" else call

    def _order_and_slice(self, columns: list[str]) -> list[Syntax | str]:
        """A total order of the rows, so that any slice of them is determined."""
        clauses: list[Syntax | str] = ["ORDER BY"]
        for name in self._random.sample(columns, len(columns)):
            keys = [name]
            if SORT_OF[name] == Sort.ANY or self.loose_nodes:
                keys += [f"STR({name})", f"LANG({name})", f"DATATYPE({name})"]
                if self._chance(0.3):
                    self.leave_open()  # The order between types of literal is the engine's own.
                else:
                    del keys[0]
            clauses += [f"{self._choice(['ASC', 'DESC'])}({key})" for key in keys]
        if self._chance(0.7):
            clauses.append(optional(f"LIMIT {self._choice([1, 2, 3, 10, 3000])}"))
        if self._chance(0.2):
            clauses.append(optional(f"OFFSET {self._random.randint(1, 3)}"))
        return clauses
