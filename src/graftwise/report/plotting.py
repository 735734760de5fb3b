"""One look for every figure, and figures as files."""

import gc
import logging
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from graftwise.report import fonts, phrases
from graftwise.report.document import Figure
from graftwise.report.figure_layout import SMALLEST, arrange, tidy
from graftwise.report.quick_axes import QuickAxes, fix_ticks, shown_ticks
from graftwise.report.rendering import Measurer, as_png, as_svg
from graftwise.stats.performance import StoredEstimate

# Okabe and Ito's colours, which people with any common colour blindness tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
INK, SOFT, GREY = "#1b2430", "#55606e", "#7a8490"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK)
_DASHES = ("-", "--", "-.", ":")
NARROW = 3.5  # inches: at 390 px on a phone, its smallest text is 11 px

_STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": [fonts.OWN, "Verdana", "Arial"],
    "text.parse_math": False,  # a $ in a column's name stays a $
    "text.hinting": "no_hinting",  # so a label is as wide in the PNG as when it was laid out
    "figure.constrained_layout.w_pad": 0.06,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    # A tick's label is its whole value, with no factor or offset in a corner.
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-99, 99),
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#e6e9ed",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
}


def line_style(place: int) -> dict[str, Any]:
    """The style of a figure's n-th line. The first stands out, and none differs by colour only."""
    return {
        "color": COLOURS[place % len(COLOURS)],
        "linestyle": _DASHES[place % len(_DASHES)],
        "linewidth": 1.2 if place else 2.2,
        "zorder": 2 if place else 3,
    }


def in_percent(axes: Axes, which: str = "xy") -> None:
    for name in which:
        axis = axes.xaxis if name == "x" else axes.yaxis
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%"))


def rows_height(rows: int) -> float:
    """Inches for a figure with a labelled row for each item."""
    return 0.9 + 0.24 * max(rows, 3)


def label_rows(axes: Axes, names: Sequence[str], measure: str = "") -> None:
    """Name the rows 0, 1, 2... from the top, and the measure that runs along them."""
    fix_ticks(axes.yaxis, range(len(names)), [tidy(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_xlabel(measure)


def forest(
    axes: Axes, rows: Sequence[tuple[str, StoredEstimate]], reference: float, measure: str
) -> None:
    """An estimate with its interval on each labelled row."""
    axes.axvline(reference, color=GREY, linewidth=0.8, linestyle=":")
    for place, (_, value) in enumerate(rows):
        if value.low is not None and value.high is not None:
            axes.plot([value.low, value.high], [place, place], color=BLUE, linewidth=1.4)
        if value.estimate is not None:
            axes.plot(value.estimate, place, "s", color=BLUE, markersize=5)
    label_rows(axes, [label for label, _ in rows], measure)


def error_bars(
    axes: Axes, x: Sequence[float], values: Sequence[StoredEstimate], **style: Any
) -> None:
    known = [(at, v) for at, v in zip(x, values, strict=True) if v.estimate is not None]
    for at, value in known:
        if value.low is not None and value.high is not None:
            axes.plot([at, at], [value.low, value.high], color=INK, linewidth=0.8, alpha=0.6)
    heights = [value.estimate or 0.0 for _, value in known]
    axes.plot([at for at, _ in known], heights, "o", color=INK, markersize=4, zorder=4, **style)


def default_strategies(
    axes: Axes, thresholds: Sequence[float], treat_all: Sequence[float], width: float
) -> None:
    """The frame of a decision curve: the net benefit of treating everyone, and no one."""
    axes.plot(thresholds, treat_all, color=GREY, linewidth=width, label="Treat everyone")
    axes.axhline(0, color=INK, linewidth=0.8, linestyle=(0, (6, 3)), label="Treat no one")
    axes.set(xlim=(0, thresholds[-1]), xlabel="Risk at which you would act", ylabel="Net benefit")
    in_percent(axes, "x")


def panels(
    name: str, title: str, caption: str, draws: Mapping[str, Callable[[Axes], None]]
) -> Figure:
    """One figure with a small panel for each drawing, under its label. They share a legend."""
    return Figure(name, title, caption, partial(_draw_panels, draws), (7.0, 2.2))


def _draw_panels(draws: Mapping[str, Callable[[Axes], None]], first: Axes) -> None:
    canvas: Any = first.figure
    rows = -(-len(draws) // (4 if canvas.get_figwidth() > NARROW else 2))
    across = -(-len(draws) // rows)
    canvas.set_figheight(rows * min(0.45 + canvas.get_figwidth() / across, 3.0))
    grid = canvas.add_gridspec(rows, across)
    first.set_subplotspec(grid[0])
    for place, (label, draw) in enumerate(draws.items()):
        draw(axes := canvas.add_subplot(grid[place], axes_class=QuickAxes) if place else first)
        if legend := axes.get_legend():
            legend.remove()
        axes.set_title(phrases.capitalised(label), fontsize=9, fontweight="bold")
        axes.set_ylabel("" if place % across else axes.get_ylabel())
        axes.tick_params(labelsize=SMALLEST)
        for axis, most in ((axes.xaxis, 3), (axes.yaxis, 4)):
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    canvas.legend(*first.get_legend_handles_labels())


def render(
    figure: Figure, simulated: bool, png: bool = False, narrow: bool = False
) -> dict[str, bytes]:
    """An SVG, and on request a 300 dpi PNG: the same bytes whatever the user's own settings.

    A `narrow` figure is drawn afresh for a phone, since a shrunken one could not be read.

    A browser finds its own fonts for an SVG. A PNG would have boxes for letters that no font here
    has, so there is then no PNG.
    """
    salt = f"{figure.name}-narrow" if narrow else figure.name  # so that their ids differ in a page
    sizes = {"font.size": 8.5, "legend.fontsize": SMALLEST} if narrow else {}
    with _styled({"svg.hashsalt": salt, **sizes}):
        axes = _drawn(figure, narrow)
        more, lacking = fonts.fallbacks(_texts(axes.figure))
        if more:
            mpl.rcParams["font.family"] = ["sans-serif", *more]
            axes = _drawn(figure, narrow)
        canvas: Any = axes.figure
        if simulated:
            canvas.suptitle("Simulated data", x=0.99, ha="right", fontsize=SMALLEST, color=SOFT)
            canvas.set_figheight(canvas.get_figheight() + 0.15)
        arrange(axes)
        return {"svg": as_svg(canvas)} | ({"png": as_png(canvas)} if png and not lacking else {})


def _texts(canvas: Any) -> Iterator[str]:
    yield from (text.get_text() for text in canvas.findobj(Text))
    for axes in canvas.axes:
        yield from (text for axis in (axes.xaxis, axes.yaxis) for _, text in shown_ticks(axis))


@contextmanager
def _styled(own: dict[str, Any]) -> Iterator[None]:
    style = {**mpl.rcParamsDefault, **_STYLE, **own}
    del style["backend"]
    log = logging.getLogger("matplotlib.font_manager")  # remarks on each font without a bold
    level = log.level
    log.setLevel(logging.ERROR)
    # A figure's many objects would otherwise set off searches for garbage in the whole program.
    collecting = gc.isenabled()
    gc.disable()
    try:
        with mpl.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield
    finally:
        log.setLevel(level)
        if collecting:
            gc.enable()


def _drawn(figure: Figure, narrow: bool) -> Axes:
    width, height = figure.size
    canvas = Canvas(figsize=figure.size, layout="constrained")
    Measurer(canvas)
    axes = canvas.add_subplot(axes_class=QuickAxes)
    if narrow:
        canvas.set_figwidth(NARROW)
    figure.draw(axes)
    is_plain = axes.axison and not (axes.yaxis_inverted() or axes.texts or axes.get_title())
    if narrow and is_plain:
        canvas.set_figheight(min(height, max(height * NARROW / width, 2.9)))  # a plot of curves
    return axes


def inline(svg: bytes) -> str:
    """An SVG file as an element of a page, without what would clash with its neighbours."""
    text = svg.decode()
    return re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
