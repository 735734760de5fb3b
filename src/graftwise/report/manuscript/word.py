"""A paper's parts as a Word file, in the styles of `styles.xml`.

Paragraphs and tables are written as Word's own XML, since the library's objects take a second for
a long table. Numbers in captions, and the text's mentions of them, are fields: they follow when an
author adds a table.
"""

import io
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm

from graftwise.report.document import Bullets, Figure, Text, TextTable
from graftwise.report.manuscript.exhibits import Heading, Labelled, Numbered, Part, key, prompt
from graftwise.report.manuscript.widths import fitted
from graftwise.report.office import legal
from graftwise.report.rendering import DPI

WIDTH = 9070  # of the text, in twentieths of a point: A4 with margins of 25 mm
WHOLE = 30  # rows: a table of no more is kept on one page
SHRINK, TALLEST = 0.85, 7.5  # a figure's 9.5 point text prints at 8; inches
_STYLES = {"prompt": "AuthorPrompt", "formula": "Equation", "reference": "Bibliography"}
_MENTION = re.compile(r"\b((?:Table|Figure) S?\d+)\b")


def write_word(
    path: Path, parts: Sequence[Part], pictures: Mapping[str, bytes], notice: str
) -> None:
    """`pictures` are PNG files by the figure's name. `notice` heads every page."""
    writer = _Writer(parts, pictures, notice)
    for part in parts:
        writer.add(part)
    writer.document.save(content := io.BytesIO())  # the library would hide a full disk
    path.write_bytes(content.getvalue())


class _Writer:
    def __init__(self, parts: Sequence[Part], pictures: Mapping[str, bytes], notice: str) -> None:
        self.document, self.pictures = docx.Document(), pictures
        labels = (_label(part) for part in parts if isinstance(part, Numbered))
        self.bookmarks = {label: place for place, label in enumerate(labels, 1)}
        styles = parse_xml((files(__package__) / "styles.xml").read_text("utf-8"))
        self.document.styles.element[:] = list(styles)
        for setting in self.document.settings.element.iter(qn("w:compatSetting")):
            if setting.get(qn("w:name")) == "compatibilityMode":
                setting.set(qn("w:val"), "15")  # or Word opens it as a file of 2010
        about, page = self.document.core_properties, self.document.sections[0]
        about.author = about.comments = ""
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(25)
        page.header.paragraphs[0].text = legal(notice)
        page.footer.paragraphs[0]._p.extend(_parsed(_field("PAGE", "1")))

    def add(self, part: Part) -> None:
        match part:
            case Heading(text, level, new_page):
                style = f"Heading{level}" if level else "Title"
                self._put(_paragraph(_run(text), style, "<w:pageBreakBefore/>" * new_page))
            case Labelled(label, text):
                runs = _run(f"{label}. ", bold=True) + _run(text.text)
                self._put(_paragraph(runs, _STYLES.get(text.style, "Normal")))
            case Text(text, style):
                held = "<w:keepNext/>" * (style == "lead")
                self._put(_paragraph(self._linked(text), _STYLES.get(style, "Normal"), held))
            case Bullets(items):
                self._put(*(_paragraph(_run(item), "ListBullet") for item in items))
            case Numbered(_, TextTable() as table):
                caption = _paragraph(self._caption(part), "Caption", "<w:keepNext/>")
                self._put(caption, _table(table), _paragraph(self._linked(table.note), "TableNote"))
            case Numbered(_, Figure() as figure):
                self._picture(figure)
                self._put(_paragraph(self._caption(part) + _run(f" {figure.caption}"), "Caption"))

    def _put(self, *blocks: str) -> None:
        self.document.element.body[-1:-1] = _parsed("".join(blocks))  # before the page's settings

    def _linked(self, text: str) -> str:
        return "".join(
            _field(rf"REF _Ref{self.bookmarks[piece]} \h \* CHARFORMAT", piece)
            if piece in self.bookmarks
            else _run(piece)
            for piece in _MENTION.split(text)
        )

    def _caption(self, part: Numbered) -> str:
        kind, mark = key(part.exhibit)[0], self.bookmarks[_label(part)]
        digits = part.number.removeprefix("S")
        return (
            f'<w:bookmarkStart w:id="{mark}" w:name="_Ref{mark}"/>'
            + _run(_label(part).removesuffix(digits), bold=True)
            + _field(rf"SEQ {kind} \* ARABIC", digits, bold=True)
            + f'<w:bookmarkEnd w:id="{mark}"/>'
            + _run(f". {part.exhibit.title.rstrip('.')}.", bold=True)
        )

    def _picture(self, figure: Figure) -> None:
        if not (png := self.pictures.get(figure.name)):
            why = "this computer had no font for its labels"
            self.add(prompt(f"insert figures/{figure.name}.svg here; {why}."))
            return
        width, height = (pixels / DPI for pixels in struct.unpack(">II", png[16:24]))
        scale = min(SHRINK, WIDTH / 1440 / width, TALLEST / height)
        inline = self.document.part.new_pic_inline(io.BytesIO(png), Inches(scale * width), None)
        inline.docPr.set("descr", legal(figure.title))
        self._put(_paragraph("<w:r><w:drawing/></w:r>", "Figure"))
        self.document.element.body[-2].find(f".//{qn('w:drawing')}").append(inline)


def _label(part: Numbered) -> str:
    return f"{key(part.exhibit)[0]} {part.number}"


def _parsed(xml: str) -> list[object]:
    return list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))


def _run(text: str, bold: bool = False) -> str:
    lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in legal(text).split("\n"))
    return f"<w:r>{'<w:rPr><w:b/></w:rPr>' * bold}{'<w:br/>'.join(lines)}</w:r>" if text else ""


def _field(code: str, shown: str, bold: bool = False) -> str:
    start = f"<w:r>{'<w:rPr><w:b/></w:rPr>' * bold}"
    begin, middle, end = (
        f'{start}<w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    asked = f'{start}<w:instrText xml:space="preserve"> {code} </w:instrText></w:r>'
    return begin + asked + middle + _run(shown, bold) + end


def _paragraph(runs: str, style: str, more: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{more}</w:pPr>{runs}</w:p>'


def _table(table: TextTable) -> str:
    """Three rules and no grid. The header repeats, and no page ends just after or before an end."""
    layout = fitted(table, WIDTH)
    style, rows = "TableTextSmall" if layout.small else "TableText", []
    for r, cells in enumerate(layout.rows):
        after = layout.rows[r + 1][0] if r + 1 < len(layout.rows) else ""
        near_an_end = r < 3 or r > len(layout.rows) - 3
        keep = len(layout.rows) <= WHOLE or near_an_end or not after or after[0].isspace()
        written = _cells(cells, layout.widths, table.words, style, keep, r - 1 in table.headed)
        header = "<w:tblHeader/>" * (r == 0)
        rows.append(f"<w:tr><w:trPr><w:cantSplit/>{header}</w:trPr>{''.join(written)}</w:tr>")
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in layout.widths)
    return (
        '<w:tbl><w:tblPr><w:tblStyle w:val="JournalTable"/>'
        f'<w:tblW w:w="{sum(layout.widths)}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
        '<w:tblLook w:val="0620" w:firstRow="1" w:noHBand="1" w:noVBand="1"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _cells(
    cells: Sequence[str], widths: Sequence[int], words: int, style: str, keep: bool, bold: bool
) -> Iterable[str]:
    for c, (text, width) in enumerate(zip(cells, widths, strict=True)):
        more = "<w:keepNext/>" * keep + '<w:ind w:left="180"/>' * text.startswith("\N{EM SPACE}")
        more += '<w:jc w:val="center"/>' * (c >= words)
        content = _paragraph(_run(text.lstrip("\N{EM SPACE}"), bold), style, more)
        yield f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>{content}</w:tc>'
