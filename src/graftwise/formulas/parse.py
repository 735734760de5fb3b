"""A formula's text as a tree of operations. Python's parser finds its shape, and runs nothing.

A formula works out a value for each row from the row's columns, as in `blood_loss / weight >= 80`.
It is never run as code. It may have 2,000 characters, nested up to 100 deep.

| Part | How it is written |
| --- | --- |
| Columns | `weight`, `d.time`, or in backticks if the name has spaces or signs |
| Values | `80`, `1.5e3`, `"ICU"`, `"2020-01-31"`, `true`, `false` |
| Arithmetic | `+`, `-`, `*`, `/` and `^` |
| Comparisons | `==`, `!=`, `<`, `<=`, `>`, `>=`, and chains such as `18 <= age < 65` |
| Lists | `ward in ["ICU", "HDU"]`, `ward not in ["ICU"]` |
| Logic | `and`, `or`, `not`, `a if condition else b` |
| Published scores | `albi(bilirubin_umol_l = bili, albumin_g_l = alb)` |

A name in backticks looks like `` `Body mass (kg)` ``. To put a quotation mark inside text, or a
backtick inside a name, write it twice.
"""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from graftwise.errors import InputError, Message, suggestion

LONGEST, DEEPEST = 2000, 100
_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"]|"")*"|'[^']*')|`(?P<quoted>(?:[^`]|``)*)`"""  # doubled, a mark is text
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
    r"|(?P<word>\w[\w.]*)(?P<bound>\s*=(?!=)|\s*\()?"
    r"|(?P<sign><>|[<>=!]=|\*\*|&&|\|\||[-+*/^<>()\[\],&|!≥≤≠×−])|(?P<space>\s+)|(?P<odd>.)",
    re.DOTALL,
)
_SIGNS = {"^": "**", "<>": "!=", "≠": "!=", "≥": ">=", "≤": "<=", "×": "*", "−": "-"}
_SIGNS |= {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_ORDERINGS = ("<", "<=", "≤", ">", ">=", "≥")
_WORDS = {word: word for word in ("and", "or", "not", "in", "if", "else")}
_WORDS |= {"true": "1", "false": "0"}


class Node(NamedTuple):
    """An operation on its `parts`, or a "Column", "Number" or "Text", which has none.

    An operator has Python's name for it, such as "Add" or "LtE". A function's is in lower case.
    """

    operation: str
    parts: tuple["Node", ...] = ()
    content: Any = None  # the name, number or text; or the keywords of a function's last parts

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Formula:
    text: str
    source: str  # where the study file has it, for messages
    tree: Node
    columns: tuple[str, ...]

    @property
    def matched(self) -> set[str]:
        """The columns that it tests for particular values, by ==, != or in."""
        tests = (n for n in self.tree.walk() if n.operation in ("Eq", "NotEq", "In", "NotIn"))
        return {side.content for test in tests for side in test.parts if side.operation == "Column"}

    def sides(self) -> list["Formula"]:
        """Both sides, if it is one comparison of sizes, such as ``ebl / weight >= 80``."""
        links = self.tree.parts if self.tree.operation == "And" else ()
        if len(links) != 1 or links[0].operation not in ("Lt", "LtE", "Gt", "GtE"):
            return []
        text = self.text.strip()
        while text:
            for sign in (t for t in _TOKEN.finditer(text) if t["sign"] in _ORDERINGS):
                with suppress(InputError):  # this sign lies within brackets
                    halves = text[: sign.start()], text[sign.end() :]
                    return [parse(half.strip(), self.source) for half in halves]
            text = text[1:-1].strip()  # so the whole comparison does
        return []

    def fault(self, problem: str, mend: str = "") -> InputError:
        return _fault(self.source, self.text, problem, mend)

    def check_columns(self, known: Collection[str]) -> None:
        for name in self.columns:
            if name not in known:
                raise self.fault(
                    f'there is no column "{name}".',
                    f"{suggestion(name, known)} Put text in quotes, and a column's name in "
                    "`backticks` if it has spaces or signs.",
                ).replace(column=name)


def _fault(source: str, text: str, problem: str, mend: str = "") -> InputError:
    shown = text if len(text) <= 80 else f"{text[:77]}..."
    return InputError(Message(f"{source}, in {shown!r}: ", problem), mend)


def parse(text: str, source: str, known: Collection[str] = ()) -> Formula:
    """``parse("ebl / weight >= 80", "The outcome")``. A `known` column may stand alone unquoted."""
    if len(text) > LONGEST:
        raise _fault(source, text, f"a formula may have {LONGEST} characters.", "Derive its parts.")
    if text in known:
        return Formula(text, source, Node("Column", content=text), (text,))
    words: dict[str, str] = {}  # Python sees _0, _1... in place of the user's names
    columns: list[str] = []

    def translate(token: re.Match[str]) -> str:
        word, bound = token["word"], token["bound"] or ""
        if token["odd"]:
            mend = "Write == to compare." if token["odd"] == "=" else "Close each straight quote."
            raise _fault(source, text, f"{token['odd']!r} cannot stand here.", mend)
        if word and word.lower() in _WORDS:
            return f" {_WORDS[word.lower()]} {bound.strip()}"
        if word or token["quoted"] is not None:
            stand_in = f"_{len(words)}"
            words[stand_in] = word or token["quoted"].replace("``", "`")
            if not bound:
                columns.append(words[stand_in])
            return f" {stand_in} {bound.strip()}"
        if token["number"]:
            return f" {min(float(token['number']), 1e300)!r} "
        if token["text"]:
            mark = token["text"][0]
            return f" {token['text'][1:-1].replace(2 * mark, mark)!a} "
        return f" {_SIGNS.get(token['sign'], token['sign'] or '')} "

    code = _TOKEN.sub(translate, text).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        mend = (
            "Write == to compare."
            if re.search(r"(?<![<>=!])=(?!=)", text) and "(" not in text
            else "Check its brackets, and put a name with spaces or signs in `backticks`."
        )
        raise _fault(source, text, "it cannot be read as a formula.", mend) from None
    try:
        return Formula(text, source, _node(tree, words, 1), tuple(dict.fromkeys(columns)))
    except InputError as error:
        raise _fault(source, text, error.cause, error.mend) from None


def _node(tree: ast.expr, words: dict[str, str], depth: int) -> Node:
    """Python's tree as ours. Only the shapes here are allowed, and only the signs of `_TOKEN`."""
    if depth > DEEPEST:
        raise InputError(f"it is nested over {DEEPEST} deep.", "Derive its parts.")

    def branch(operation: ast.AST | str, *parts: ast.expr) -> Node:
        name = operation if isinstance(operation, str) else type(operation).__name__
        return Node(name, tuple(_node(part, words, depth + 1) for part in parts))

    match tree:
        case ast.Name(name):
            return Node("Column", content=words[name])
        case ast.Constant(value):
            return Node("Text" if isinstance(value, str) else "Number", content=value)
        case ast.List(parts) | ast.Tuple(parts):
            return branch("List", *parts)
        case ast.UnaryOp(sign, operand):
            return branch(sign, operand)
        case ast.BinOp(left, operator, right):
            return branch(operator, left, right)
        case ast.BoolOp(word, parts):
            return branch(word, *parts)
        case ast.IfExp(test, then, otherwise):
            return branch("If", test, then, otherwise)
        case ast.Compare(left, signs, rest):  # a < b < c is a < b and b < c
            sides, links = branch("List", left, *rest).parts, []
            for relation, a, b in zip(signs, sides, sides[1:], strict=False):
                listed = isinstance(relation, ast.In | ast.NotIn) and b.operation == "List"
                links.append(Node(type(relation).__name__, (a, *b.parts) if listed else (a, b)))
            return Node("And", tuple(links))
        case ast.Call(ast.Name(name), given, named) if all(word.arg for word in named):
            call = branch(words[name].lower(), *given, *(word.value for word in named))
            return call._replace(content=[words[str(word.arg)] for word in named])
    raise InputError("only arithmetic, comparisons and functions are allowed.")
