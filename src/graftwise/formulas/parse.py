"""A formula's text as a tree that holds only what the whitelist allows."""

import ast
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass

from graftwise.errors import InputError, suggestion

LONGEST, DEEPEST = 2000, 100
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]*)`"""
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
    r"|(?P<word>\w[\w.]*)(?P<bound>\s*=(?!=)|\s*\()?"
    r"|(?P<sign><>|[<>=!]=|\*\*|&&|\|\||[-+*/^<>()\[\],&|!≥≤≠×−])|(?P<space>\s+)|(?P<odd>.)",
    re.DOTALL,
)
_SIGNS = {"^": "**", "<>": "!=", "≠": "!=", "≥": ">=", "≤": "<=", "×": "*", "−": "-"}
_SIGNS |= {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_WORDS = {word: word for word in ("and", "or", "not", "in", "if", "else")}
_WORDS |= {"true": "1", "false": "0"}
_ALLOWED = (
    *(ast.Name, ast.Constant, ast.Load, ast.Call, ast.keyword, ast.List, ast.Tuple, ast.IfExp),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UnaryOp, ast.USub, ast.UAdd),
    *(ast.BoolOp, ast.And, ast.Or, ast.Not, ast.Compare, ast.Eq, ast.NotEq, ast.In, ast.NotIn),
    *(ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


@dataclass(frozen=True)
class Formula:
    """Each name in `tree` is `_0`, `_1`...: a place in `words`. No user's text is left in it."""

    text: str
    source: str  # where the study file has it, for messages
    tree: ast.expr
    words: tuple[str, ...]
    columns: tuple[str, ...]

    def word(self, name: str) -> str:
        return self.words[int(name[1:])]

    @property
    def matched(self) -> set[str]:
        """The columns that it tests for particular values, by ==, != or in."""
        tests = (node for node in ast.walk(self.tree) if isinstance(node, ast.Compare))
        return {
            self.word(side.id)
            for test in tests
            if isinstance(test.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn)
            for side in (test.left, *test.comparators)
            if isinstance(side, ast.Name)
        }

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
    return InputError(f"{source}, in {shown!r}: {problem}", mend)


def parse(text: str, source: str, known: Collection[str] = ()) -> Formula:
    """``parse("ebl / weight >= 80", "The outcome")``. A `known` column may stand alone unquoted."""
    if len(text) > LONGEST:
        raise _fault(source, text, f"a formula may have {LONGEST} characters.", "Derive its parts.")
    if text in known:
        return Formula(text, source, ast.Name("_0"), (text,), (text,))
    words: list[str] = []
    columns: list[str] = []

    def translate(token: re.Match[str]) -> str:
        word, bound = token["word"], token["bound"] or ""
        if token["odd"]:
            mend = "Write == to compare." if token["odd"] == "=" else "Close each straight quote."
            raise _fault(source, text, f"{token['odd']!r} cannot stand here.", mend)
        if word and word.lower() in _WORDS:
            return f" {_WORDS[word.lower()]} {bound.strip()}"
        if word or token["quoted"] is not None:
            words.append(word or token["quoted"])
            if not bound:
                columns.append(words[-1])
            return f" _{len(words) - 1} {bound.strip()}"
        if token["number"]:
            return f" {min(float(token['number']), 1e300)!r} "
        if token["text"]:
            return f" {token['text'][1:-1]!a} "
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
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST):
        if not all(isinstance(node, _ALLOWED) and _is_plain(node) for node in level):
            raise _fault(source, text, "only arithmetic, comparisons and functions are allowed.")
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return Formula(text, source, tree, tuple(words), tuple(dict.fromkeys(columns)))
    raise _fault(source, text, f"it is nested over {DEEPEST} deep.", "Derive its parts.")


def _is_plain(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and all(word.arg for word in node.keywords)
    return True
