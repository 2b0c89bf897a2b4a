"""Random expressions."""

import re
from collections.abc import Callable, Sequence

from .data import SORT_OF, Sort, World
from .syntax import Syntax, node

# In a form, a capital between % signs is an operand: Boolean, Integer, String, Node or Any.
_COMPARISONS = ["=", "!=", "<", "<=", ">", ">="]
FORMS = {
    "B": [
        *(f"(%I% {operator} %I%)" for operator in _COMPARISONS * 2),
        *(f"(%S% {operator} %S%)" for operator in _COMPARISONS),
        *["(%B% || %B%)", "(%B% && %B%)", "(!%B%)", "(%N% != %N%)"] * 4,
        *(f"{test}(%A%)" for test in ["isIRI", "isBlank", "isLiteral", "isNumeric"]),
        *(f"{test}(%S%, %S%)" for test in ["CONTAINS", "STRSTARTS", "STRENDS"]),
        "(%N% = %N%)",
        "sameTerm(%A%, %A%)",
        "(%I% IN (%I%, %I%, 1))",
        "(%N% NOT IN (%N%, %N%))",
        "(%I% / 2 < %I%)",
        "(%I% * 0.5e0 >= %I%)",
        "(%A% + 1 > %I%)",
        "(%A% < %I%)",
        "(%A% >= 1.5)",
        '(%A% > "2020-06-01T00:00:00Z"^^xsd:dateTime)',
        'REGEX(%S%, "^a|g $", "i")',
        'LANGMATCHES(LANG(%A%), "en")',
        "(DATATYPE(%A%) = xsd:integer)",
        "IF(%B%, %B%, %B%)",
        "COALESCE(%B%, true)",
        "(%A% = %A%)",
        "(%A% != %A%)",
        "(%A% <= %A%)",
    ],
    "I": [
        *(f"(%I% {operator} %I%)" for operator in "+-*"),
        "(- %I%)",
        "ABS(%I%)",
        "STRLEN(%S%)",
        "xsd:integer(%S%)",
        "xsd:integer(FLOOR(%I% / 2))",
        "YEAR(%A%)",
        "IF(%B%, %I%, %I%)",
        "COALESCE(%I%, %I%)",
    ],
    "S": [
        *(f"{function}(%S%)" for function in ["UCASE", "LCASE", "MD5", "ENCODE_FOR_URI"]),
        *(f"{function}(%S%, %S%)" for function in ["CONCAT", "STRBEFORE", "STRAFTER", "COALESCE"]),
        "STR(%A%)",
        "STR(%N%)",
        "LANG(%A%)",
        "SUBSTR(%S%, 2, 3)",
        'REPLACE(%S%, "[ab]", "<$0>")',
        "IF(%B%, %S%, %S%)",
    ],
    "N": ["IF(%B%, %N%, %N%)", "COALESCE(%N%, %N%)", 'IRI(CONCAT("urn:n", STR(%I%)))'],
    "A": ["%B%", "%I%", "%S%", "%N%", "COALESCE(%A%, %A%)", 'STRLANG(%S%, "en")', "DATATYPE(%A%)"],
}
# Engines may extend the operators to pairs of types for which the standard gives an error.
OPEN_FORMS = {"(%A% = %A%)", "(%A% != %A%)", "(%A% <= %A%)"}
SORTS = {"I": Sort.INTEGER, "S": Sort.STRING, "N": Sort.NODE, "A": Sort.ANY}
LETTERS = {sort: letter for letter, sort in SORTS.items()}


class Expressions:
    """Draws expressions over `scope`. Calls `leave_open` on using a form that engines vary on."""

    def __init__(self, world: World, scope: Sequence[str], leave_open: Callable[[], None]) -> None:
        self._world = world
        self._choice = world.random.choice
        self._scope = scope
        self._leave_open = leave_open

    def draw(self, letter: str, depth: int = 2) -> Syntax:
        if depth <= 0 or self._world.chance(0.1 if letter == "B" else 0.6):
            return node(letter, self._leaf(letter))
        # Forms over sorts that no variable has would fold to constants, so they get fewer turns.
        for _ in range(4):
            form = self._choice(FORMS[letter])
            if all(self._variables(operand) for operand in re.findall("%([ISN])%", form)):
                break
        if form in OPEN_FORMS:
            self._leave_open()
        pieces = form.split("%")
        return node(
            letter,
            *(self.draw(piece, depth - 1) if i % 2 else piece for i, piece in enumerate(pieces)),
        )

    def _variables(self, letter: str) -> list[str]:
        return [name for name in self._scope if letter == "A" or SORT_OF[name] == SORTS[letter]]

    def _leaf(self, letter: str) -> str:
        if letter == "B":
            return f"BOUND({self._choice([*self._scope, '?z'])})"
        if self._world.chance(0.04):  # Likely out of scope.
            return self._choice(SORTS[letter].variables)
        if (variables := self._variables(letter)) and self._world.chance(0.65):
            return self._choice(variables)
        return self._world.constant(SORTS[letter])
