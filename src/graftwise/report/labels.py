"""Break a figure's labels into lines, by their measured width."""

import re
import textwrap

from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

LONGEST = 120  # letters: a whole question of a form, used as a name, is cut short after these
LINE = 1.2  # the height of a line, in font sizes
# A line may end after a space, or within a name such as bilirubin_day_7. A figure keeps its sign.
_PIECES = re.compile(r"(?:[<>≤≥] )?[^ _/]*[ _/]*")


def tidy(label: str) -> str:
    """A label on one line. A legend would skip one that starts with _."""
    label = " ".join(label.split()).lstrip("_")
    if len(label) <= LONGEST:
        return label
    start = textwrap.wrap(label, LONGEST - 30)[0]
    return f"{start} … {label[-30:].split(' ', 1)[-1]}"  # such names often differ only at the end


def width(text: str, font: FontProperties) -> float:
    """Points, of the widest line."""
    measure = text_to_path.get_text_width_height_descent
    return max((measure(line, font, False)[0] for line in text.splitlines() if line), default=0.0)


def height(label: Text) -> float:
    return (
        LINE * label.get_fontproperties().get_size_in_points() * len(label.get_text().split("\n"))
    )


def wrap(label: Text, inches: float) -> int:
    """Break a label in place, and give its number of lines."""
    label.set_text(text := wrapped(label, 72 * inches))
    return text.count("\n") + 1


def wrapped(label: Text, room: float) -> str:
    """The label's text, in lines no wider than `room` points."""
    font = label.get_fontproperties()
    return "\n".join(
        part for own in label.get_text().split("\n") for part in _lines(own, font, room)
    )


def _lines(text: str, font: FontProperties, room: float) -> list[str]:
    if width(text, font) <= room:
        return [text]
    lines = [""]
    for word in _PIECES.findall(text):
        # Chinese and Japanese have no spaces, and any letter may start a line.
        for piece in [word] if width(word.rstrip(), font) <= room else word:
            if lines[-1] and width((lines[-1] + piece).rstrip(), font) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]
