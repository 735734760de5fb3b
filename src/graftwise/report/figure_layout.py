"""Make room in a drawn figure for all of its text, whatever the labels and the figure's width.

Labels wrap, a legend that would cover the plot goes below it, and the figure grows taller to hold
them. So a section draws its figure once, and the same drawing serves a desk and a phone.
"""

import re
import textwrap
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from graftwise.report.quick_axes import fix_ticks, shown_ticks, tick_labels
from graftwise.report.rendering import extent

SMALLEST = 8.0  # points
_ROW_LABELS = 0.42  # of the figure's width
_AXIS = 48.0  # points of height that a horizontal axis and the margins take
_FIGURE = re.compile(r"[−-]?[0-9.,]+%?")
_HANDLE = 4.0  # font sizes of width that a legend's line and its gaps take
LONGEST = 120  # letters: a whole question of a form, used as a name, is cut short after these
LINE = 1.2  # the height of a line, in font sizes
# A line may end after a space, or within a name such as bilirubin_day_7. A figure keeps its sign.
_PIECES = re.compile(r"(?:[<>≤≥] )?[^ _/]*[ _/]*")


def arrange(axes: Axes) -> None:
    """Lay the figure out for good."""
    canvas: Any = axes.figure
    for text in canvas.findobj(Text):
        text.set_fontsize(max(text.get_fontsize(), SMALLEST))
    _wrap_rows(axes)
    for legend in list(canvas.legends):
        _move_below(axes, legend)
    if legend := axes.get_legend():
        legend.set_in_layout(False)  # a wide one would squeeze the plot to nothing
    engine = canvas.get_layout_engine()
    engine.execute(canvas)
    changed = [_wrap_titles(axes), _thin_ticks(axes)]
    if legend and _is_in_the_way(axes, legend):
        _move_below(axes, legend)
        changed.append(True)
    if any(changed):
        engine.execute(canvas)
    canvas.set_layout_engine(None)


def grow(canvas: Any, points: float) -> None:
    """Make a figure taller, never shorter."""
    canvas.set_figheight(canvas.get_figheight() + max(points, 0) / 72)


def _wrap_rows(axes: Axes) -> None:
    """Wrap the names of rows, and part the rows so that no two names touch."""
    canvas: Any = axes.figure
    if not isinstance(axes.yaxis.get_major_locator(), FixedLocator):
        return
    ticks, room = shown_ticks(axes.yaxis), _ROW_LABELS * 72 * canvas.get_figwidth()
    names, heights = [], []
    for name in tick_labels(axes.yaxis, ticks):
        name.set_text(wrapped(name, room))
        names.append(name.get_text())
        heights.append(height(name))
    fix_ticks(axes.yaxis, [at for at, _ in ticks], names)
    pitch = max([sum(pair) / 2 for pair in pairwise([0.0, *heights])], default=0.0) + 4
    low, high = axes.get_ylim()
    grow(canvas, pitch * abs(high - low) + _AXIS - 72 * canvas.get_figheight())


def _wrap_titles(axes: Axes) -> bool:
    canvas: Any = axes.figure
    box, scale, changed = axes.bbox, 72 / canvas.dpi, False
    middle = (box.x0 + box.x1) / 2
    across = 2 * min(middle, canvas.bbox.width - middle) * scale - 8
    for label, room in ((axes.xaxis.label, across), (axes.yaxis.label, box.height * scale)):
        if (text := wrapped(label, room)) != label.get_text():
            before, changed = height(label), True
            label.set_text(text)
            grow(canvas, height(label) - before)
    return changed


def _thin_ticks(axes: Axes) -> bool:
    """Where the labels along the bottom would touch, thin out figures, or turn names upright."""
    shown = [(at, text) for at, text in shown_ticks(axes.xaxis) if text] if axes.axison else []
    gap = 0.02 * axes.figure.dpi
    boxes = [own.get_window_extent().padded(gap) for own in tick_labels(axes.xaxis, shown)]
    step = 1
    while any(a.overlaps(b) for a, b in pairwise(boxes[::step])):
        step += 1
    if step == 1:
        return False
    texts = [text for _, text in shown]
    if not axes.xaxis.majorTicks[0].label1.get_rotation() and not all(
        map(_FIGURE.fullmatch, texts)
    ):
        axes.tick_params(axis="x", labelrotation=90)
        return True
    anchors = (place for place, (at, _) in enumerate(shown) if at in (0, 1))  # such as no effect
    kept = slice(next(anchors, 0) % step, None, step)
    fix_ticks(axes.xaxis, [at for at, _ in shown[kept]], texts[kept])
    return True


def _is_in_the_way(axes: Axes, legend: Legend) -> bool:
    """Whether it sticks out of the plot, or covers data. A thin guide line may pass behind it."""
    box = legend.get_window_extent()
    if not all(axes.bbox.padded(1).contains(*corner) for corner in box.corners()):
        return True
    box = box.padded(-0.04 * axes.figure.dpi)
    for line in axes.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() == "None":
            if box.count_contains(path.vertices):
                return True
        elif line.get_linewidth() > 0.7 and path.intersects_bbox(box, filled=False):
            return True
    shapes = (own.get_transform().transform_path(own.get_path()) for own in axes.patches)
    return any(shape.intersects_bbox(box) for shape in shapes)


def _move_below(axes: Axes, legend: Legend) -> None:
    """In as many columns as fit."""
    canvas: Any = axes.figure
    names, title = legend.get_texts(), legend.get_title()
    legend.remove()
    if not names:
        return
    room, font = 72 * canvas.get_figwidth() - 12, names[0].get_fontproperties()
    handle = _HANDLE * font.get_size_in_points()
    texts = [wrapped(name, room - handle) for name in names]
    columns = max(int(room // (max(width(text, font) for text in texts) + handle)), 1)
    rows = -(-len(texts) // columns)
    below = canvas.legend(
        axes.get_legend_handles_labels()[0],
        texts,
        loc="outside lower center",
        ncols=-(-len(texts) // rows),
        columnspacing=1.0,
        title=title.get_text(),
        title_fontsize=font.get_size_in_points(),
        alignment="left",
    )
    grow(canvas, below.get_window_extent().height * 72 / canvas.dpi + 6)


def tidy(label: str) -> str:
    """A label on one line. A legend would skip one that starts with _."""
    label = " ".join(label.split()).lstrip("_")
    if len(label) <= LONGEST:
        return label
    start = textwrap.wrap(label, LONGEST - 30)[0]
    return f"{start} … {label[-30:].split(' ', 1)[-1]}"  # such names often differ only at the end


def width(text: str, font: FontProperties) -> float:
    """Points, of the widest line."""
    return max((extent(line, font)[0] for line in text.splitlines() if line), default=0.0)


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
