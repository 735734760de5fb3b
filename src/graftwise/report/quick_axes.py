"""Axes that look like matplotlib's own, and are laid out and drawn in a fraction of the time.

matplotlib gives each tick five artists, and each time that an axis is measured or drawn, it finds
the ticks three times and measures their labels twice. Here they are found once, and the first
tick's artists draw them all. There are major ticks only, on the left and at the bottom.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Bbox, offset_copy

Ticks = Sequence[tuple[float, str]]  # the place and the label of each


def shown_ticks(axis: Axis) -> Ticks:
    """The ticks that lie within the axis's limits."""
    places = list(axis.get_majorticklocs())
    texts = axis.get_major_formatter().format_ticks(places)
    low, high = sorted(axis.get_view_interval())
    slack = 1e-10 * (high - low)
    return [own for own in zip(places, texts, strict=True) if low - slack <= own[0] <= high + slack]


def fix_ticks(axis: Axis, places: Sequence[float], labels: Sequence[str]) -> None:
    """As `set_ticks` does, without making an artist for each or widening the limits."""
    axis.set_major_locator(FixedLocator(places))
    axis.set_major_formatter(FixedFormatter(labels))


def tick_labels(axis: Axis, ticks: Ticks) -> Iterator[Text]:
    """One artist, which becomes the label of each of these ticks in turn."""
    first = axis.majorTicks[0]
    for place, text in ticks:
        first.update_position(place)
        first.label1.set_text(text)
        yield first.label1


class _Quick(Axis):
    across: int  # the coordinate that runs away from the plot: 1 for a horizontal axis
    _measured: Ticks | None = None  # when the axis's own label was last placed

    def get_children(self) -> list[Artist]:
        return [self.label, self.majorTicks[0].label1]

    def _place_label(self, ticks: Ticks, renderer: RendererBase | None) -> list[Bbox]:
        """Put the axis's label beyond those of its ticks, and give their boxes."""
        axes: Any = self.axes
        self._measured = ticks
        boxes = [own.get_window_extent(renderer) for own in tick_labels(self, ticks)]
        nearest = min([box.get_points()[0, self.across] for box in boxes], default=None)
        depth = 0.0 if nearest is None else axes.bbox.min[self.across] - nearest
        away = -(depth / axes.figure.dpi + self.labelpad / 72)
        x, y = (0.0, away) if self.across else (away, 0.0)
        beside = offset_copy(axes.transAxes, axes.figure, x, y)
        self.set_label_coords(0.5 * self.across, 0.5 * (not self.across), beside)
        return boxes

    def get_tightbbox(
        self, renderer: RendererBase | None = None, *, for_layout_only: bool = False
    ) -> Bbox | None:
        boxes = self._place_label(shown_ticks(self), renderer)
        if self.label.get_text():  # its length does not count, since a long one is wrapped later
            corners = self.label.get_window_extent(renderer).get_points().copy()
            corners[:, 1 - self.across] = corners[:, 1 - self.across].mean()
            boxes.append(Bbox(corners))
        return Bbox.union(boxes) if boxes else None

    def draw(self, renderer: RendererBase) -> None:
        if (ticks := shown_ticks(self)) != self._measured:
            self._place_label(ticks, renderer)
        first = self.majorTicks[0]
        for label in tick_labels(self, ticks):
            first.gridline.draw(renderer)
            label.draw(renderer)
        along, edge = [place for place, _ in ticks], [0] * len(ticks)
        first.tick1line.set_data(*((along, edge) if self.across else (edge, along)))
        first.tick1line.draw(renderer)
        first.tick1line.set_data([0], [0])
        self.label.draw(renderer)


class _Horizontal(_Quick, XAxis):
    across = 1


class _Vertical(_Quick, YAxis):
    across = 0


class QuickAxes(Axes):
    def _init_axis(self) -> None:
        """The private hook that matplotlib's own projections use.

        A release that did not call it would make ordinary axes: the same figure, more slowly.
        """
        self.xaxis, self.yaxis = _Horizontal(self, clear=False), _Vertical(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("top", "bottom") else self.yaxis)
            spine.set_in_layout(False)  # the ticks' labels lie further out
