"""A drawn figure as the bytes of an SVG or a PNG file. Each text is measured only once."""

import io
import struct
import zlib
from functools import cache, lru_cache
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

DPI = 300  # of a PNG
Extent = tuple[float, float, float]  # width, height and descent


def extent(text: str, font: FontProperties) -> Extent:
    """Of one line, in points. Letters are not hinted, so their shape is the same at any size."""
    size = font.get_size_in_points()
    width, height, descent = _extent(
        text, tuple(font.get_family()), font.get_style(), font.get_weight()
    )
    return width * size, height * size, descent * size


@lru_cache(4096)
def _extent(text: str, family: tuple[str, ...], style: Any, weight: int | str) -> Extent:
    font = FontProperties(family=list(family), style=style, weight=weight, size=1)
    return text_to_path.get_text_width_height_descent(text, font, False)


class _Pixels(RendererAgg):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Extent:
        width, height, descent = extent(s, prop)
        return width * self.dpi / 72, height * self.dpi / 72, descent * self.dpi / 72


class _Vectors(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Extent:
        return extent(s, prop)

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Groups would only name each part, with ids that clash in a page of several figures."""

    def close_group(self, s: str) -> None:
        pass


class Measurer(FigureCanvasAgg):
    """Lets a figure be laid out without an image to draw on."""

    def get_renderer(self) -> RendererAgg:
        return _measuring(self.figure.dpi)


@cache
def _measuring(dpi: float) -> RendererAgg:
    return _Pixels(1, 1, dpi)


def as_svg(canvas: Canvas) -> bytes:
    canvas.set_dpi(72)
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    renderer = _Vectors(*canvas.bbox.size, text := io.StringIO(), metadata=unsigned)
    canvas.draw(renderer)
    renderer.finalize()
    return text.getvalue().encode()


def as_png(canvas: Canvas) -> bytes:
    """Without the row filters that Pillow tries: they take three times as long, to no gain here."""
    canvas.set_dpi(DPI)
    width, height = (int(side + 1e-6) for side in canvas.bbox.size)
    canvas.draw(renderer := _Pixels(width, height, DPI))
    image = Image.frombuffer("RGBA", (width, height), renderer.buffer_rgba(), "raw", "RGBA", 0, 1)
    # A spare byte after each row is 0, which tells a reader that the next one has no filter.
    rows = b"\0" + image.tobytes("raw", "RGB", 3 * width + 1)[:-1]
    per_metre = round(DPI / 0.0254)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1),
        b"IDAT" + zlib.compress(rows, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(own) - 4) + own + struct.pack(">I", zlib.crc32(own)) for own in chunks
    )
