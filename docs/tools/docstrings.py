"""Read docstrings from the source, where those of attributes are also to be found."""

import ast
import inspect
import re
import sys
from functools import cache
from itertools import pairwise
from typing import Any

import griffe

_EXAMPLE = re.compile(r"^ *```.*?^ *```|^( *)>>> [^\n]*(?:\n\1 *\S[^\n]*)*", re.M | re.S)


@cache
def _classes(module: str) -> dict[str, ast.ClassDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}


def ours(kind: type) -> list[type]:
    """A class and those of its bases that Graftwise defines, the nearest first."""
    return [own for own in kind.__mro__ if own.__module__.startswith("graftwise")]


def docstring(thing: Any) -> str:
    """Its own docstring: never one that is inherited, or that a dataclass made up."""
    if inspect.isclass(thing):
        return ast.get_docstring(_classes(thing.__module__)[thing.__name__]) or ""
    return inspect.cleandoc(thing.__doc__ or "")


@cache
def attributes(kind: type) -> dict[str, str]:
    """The fields that this very class declares, each with the string on the line after it."""
    found = {}
    for line, after in pairwise([*_classes(kind.__module__)[kind.__name__].body, None]):
        if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
            value = after.value if isinstance(after, ast.Expr) else None
            text = value.value if isinstance(value, ast.Constant) else ""
            found[line.target.id] = inspect.cleandoc(text) if isinstance(text, str) else ""
    return found


def _sections(thing: Any) -> list[griffe.DocstringSection]:
    return griffe.Docstring(docstring(thing)).parse("google", warnings=False)


def listed(thing: Any, *kinds: str) -> dict[str, str]:
    """What a docstring says under `Args:` ("parameters") or `Attributes:` ("attributes")."""
    sections = (own for own in _sections(thing) if own.kind.value in kinds)
    return {item.name.lstrip("*"): item.description for own in sections for item in own.value}


def summary(thing: Any) -> str:
    """A docstring's first paragraph."""
    return " ".join(docstring(thing).partition("\n\n")[0].split())


def fenced(text: str) -> str:
    """With each `>>>` example in a code block, or Markdown would take it for a quotation."""

    def fence(found: re.Match[str]) -> str:
        indent = found[1]
        return found[0] if indent is None else f"{indent}```pycon\n{found[0]}\n{indent}```"

    return _EXAMPLE.sub(fence, text)


class FenceExamples(griffe.Extension):
    """Does the same for mkdocstrings."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = fenced(obj.docstring.value)
