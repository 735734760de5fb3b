"""The quick axes and file writers, against matplotlib's own."""

import io

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from graftwise.report import plotting, preload
from graftwise.report.document import Figure
from graftwise.stats.performance import StoredEstimate


def curves(axes):
    axes.plot([0, 0.4, 1], [0.1, 0.7, 0.9], label="The card")
    axes.set(xlabel="Predicted risk", ylabel="Observed risk")
    plotting.in_percent(axes)
    axes.legend()


def ratios(axes):
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}")
    rows = [("Age", StoredEstimate(estimate=2, low=0.5, high=30))]
    plotting.forest(
        axes, [*rows, ("Bilirubin", StoredEstimate(estimate=1, low=1, high=2))], 1, "Odds ratio"
    )


def saved_by_matplotlib(canvas):
    canvas.savefig(file := io.BytesIO(), dpi=300)
    return file.getvalue()


@pytest.mark.parametrize("draw", [curves, ratios])
def test_a_figure_is_the_one_that_matplotlib_would_draw(draw, monkeypatch):
    def drawn():
        png = plotting.render(Figure("f", "", "", draw), simulated=True, png=True)["png"]
        image = Image.open(io.BytesIO(png))
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        return np.asarray(image.convert("RGB"), int)

    preload()
    ours = drawn()
    monkeypatch.setattr(plotting, "QuickAxes", Axes)
    monkeypatch.setattr(plotting, "Measurer", FigureCanvasAgg)
    monkeypatch.setattr(plotting, "as_png", saved_by_matplotlib)
    theirs = drawn()
    inked = (theirs < 128).sum()
    assert inked > 10_000 and (abs(ours - theirs) > 128).sum() < 0.05 * inked


def test_a_tick_of_a_very_large_or_narrow_range_gives_its_whole_value():
    figure = Figure("f", "", "", lambda axes: axes.plot([0, 2e7], [1000.001, 1000.003]))
    svg = plotting.render(figure, simulated=False)["svg"].decode()
    assert ">20000000<" in svg and ">1000.00300<" in svg
