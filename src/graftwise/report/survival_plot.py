"""Curves of survival or cumulative incidence, with the numbers at risk beneath them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from matplotlib.axes import Axes

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.analyses.survival import EventCourse
from graftwise.analyses.survival.curves import SurvivalCurve
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.report import plotting
from graftwise.report.figure_layout import grow, tidy, wrap

STEEP = 0.15  # a line that climbs more, over most of a curve, would pass for a known course


def points(course: EventCourse, curve: SurvivalCurve) -> Floats:
    """The times at which it may be shown, and the estimate and its limits at each."""
    values = np.array([curve.estimate, curve.low, curve.high], dtype=float)
    if np.isnan(values[0, :1]).all():  # a few events came on the first day: start just before them
        values[:, :1] = not course.competing
    return np.vstack([course.times[: values.shape[1]], values])[:, ~np.isnan(values[0])]


def leaps(course: EventCourse, curve: SurvivalCurve) -> Ints:
    """The points that lie too far from the one before to be joined to it."""
    times, estimate = points(course, curve)[:2]
    far = np.diff(times) > times.max(initial=0) / 2
    return np.flatnonzero(far & (np.abs(np.diff(estimate)) > STEEP)) + 1


def shows_course(course: EventCourse, curves: Sequence[SurvivalCurve]) -> bool:
    """Whether any of them says more than where it starts and where it ends."""
    return any(points(course, curve).shape[1] > 2 for curve in curves)


def draw_curves(
    course: EventCourse,
    curves: Sequence[SurvivalCurve],
    counted: Sequence[SurvivalCurve],
    axes: Axes,
    colours: Sequence[str] = (),
) -> None:
    colours, end = colours or plotting.COLOURS, 0.0
    for place, curve in enumerate(curves):
        read, apart = points(course, curve), leaps(course, curve)
        times, estimate, low, high = np.insert(read, apart, np.nan, axis=1)
        style = plotting.line_style(place)
        style.update(color=colours[place], linewidth=1.6, marker="o", markersize=2)
        end = read[0].max(initial=end)
        label = tidy(curve.label) + ("" if len(times) > 1 else " (too few to draw)")
        axes.plot(times, estimate, label=label, **style)
        shade = 0.14 if len(curves) < 4 else 0.06
        axes.fill_between(times, low, high, color=style["color"], alpha=shade, lw=0)
        for at, middle, *limits in read[:, apart].T:
            axes.plot([at, at], limits, color=style["color"], linewidth=1.2)
            axes.plot(at, middle, color=style["color"], marker="o", markersize=5)
    # The curves of groups can stop well before everyone's. If that is at the horizon, it is marked.
    last = [end] if end in course.horizons else []
    end = min(1.04 * end or np.inf, course.times[-1])
    marked = [time for time in course.horizons if time < end]
    for time in marked:
        label = f"Horizon{'s' * (len(marked) > 1)}" if time == marked[0] else ""
        axes.axvline(time, color=plotting.GREY, lw=0.8, linestyle=":", label=label)
    low, high = axes.get_ylim()
    axes.set_ylim(
        (0, min(1.25 * high, 1)) if course.competing else (2 * low - 1 if low > 0.7 else 0, 1.005)
    )
    # As many times as leave room for the widest count beneath each.
    digits, width = len(f"{course.everyone.rows or 0:,}"), axes.figure.bbox.width / axes.figure.dpi
    room, ticks = end * 0.07 * (max(digits, 4) + 1) / (0.6 * width), list[float]()
    printed = [*course.ticks, *last]
    if len(course.horizons) > 1:  # at which the numbers at risk are most often exact
        gaps = np.abs(np.subtract.outer(course.ticks, course.horizons)).min(axis=1)
        printed = [
            0,
            *course.horizons,
            *compress(course.ticks, gaps > 0.7 * sum(course.ticks[1:2])),
        ]
    for tick in (time for time in sorted(set(printed)) if time <= end):
        if not ticks or tick - ticks[-1] >= room:
            ticks.append(tick)
    unit, per = _axis_unit(course, ticks)
    axes.set(xlim=(0, end), xlabel=f"Time ({unit})")
    axes.set_xticks(ticks, [plain(_in_units(t, per)) for t in ticks])
    axes.set_ylabel("Have had the event" if course.competing else "Free of the event")
    plotting.in_percent(axes, "y")
    axes.legend(loc="best" if course.competing else "lower left")

    def write(text: str, at: float, line: float, left: bool = False, **style: str) -> int:
        offset = (-8 - 2.6 * digits if left else 0, -36 - 10 * line)
        note = axes.annotate(text, (at, 0), offset, ("data", "axes fraction"), "offset points")
        note.set(ha="right" if left else "center", va="top", fontsize=8, **style)
        return wrap(note, 0.27 * width)

    write("At risk", 0, 0, left=True, weight="bold")
    line = 1.2 if len(counted) > 1 else 0.0
    for place, curve in enumerate(counted):
        for tick in ticks:
            write(at_risk(curve, course.times.index(tick)), tick, line)
        if line:
            lines = write(tidy(curve.label), 0, line, left=True, color=colours[place])
            grow(axes.figure, 10 * (lines - 1))
            line += lines + 0.2


def _axis_unit(course: EventCourse, ticks: Sequence[float]) -> tuple[str, float]:
    """The longest unit in which every tick is whole, and its length in the study's own."""
    if own := DAYS_IN.get(course.unit):
        for unit in ("years", "months"):
            per = DAYS_IN[unit] / own
            if per > 1 and len(ticks) > 1 and not any(_in_units(t, per) % 1 for t in ticks):
                return unit, per
        if (per := DAYS_IN["years"] / own) * 2 <= ticks[-1]:
            return "years", per
    return course.unit, 1


def _in_units(time: float, per: float) -> float:
    """180 days are 6 months, and 1800 days 5 years."""
    if per == 1:
        return time
    whole = round(own := time / per)
    return whole if abs(own - whole) < own / 45 else round(own, 1)


def at_risk(curve: SurvivalCurve, step: int) -> str:
    """The number at risk at one of the printed times."""
    if step >= len(curve.at_risk):
        return "–"
    exact = curve.at_risk[step] if step else curve.rows
    return f"≈{curve.roughly_at_risk[step]:,}" if exact is None else f"{exact:,}"
