"""The manuscript and its supplement, in order."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from graftwise.analyses.catalogue import ANALYSES
from graftwise.modelfile.model import Model
from graftwise.report import naming
from graftwise.report.document import Bullets, Figure, Section, Text, TextTable
from graftwise.report.manuscript import front, further, results
from graftwise.report.manuscript import model as in_full
from graftwise.report.manuscript.exhibits import (
    Exhibits,
    Heading,
    Numbered,
    Part,
    Parts,
    key,
    prompt,
)
from graftwise.report.manuscript.word import write_word
from graftwise.report.sections import method, targets, tripod
from graftwise.study.results import Findings

_OWN = tomllib.loads((files(__package__) / "contents.toml").read_text("utf-8"))
_ADVICE = re.compile(
    r"^To overrule|^For a study file|^For another size|^To give it points|"
    r"\b(?i:set|write|choose|lower|correct)\b.* under \[[\w.]+\]"
)
_WORKS = tomllib.loads((files(__package__) / "references.toml").read_text("utf-8"))["works"]


def write_paper(
    folder: Path,
    findings: Findings,
    model: Model,
    sections: Sequence[Section],
    pictures: Mapping[str, bytes],
) -> None:
    """`sections` are the report's, and `pictures` the PNG files of its figures, by name."""
    notice = ("Simulated data. " if findings.simulated else "") + model.use.notice
    for name, parts in compose(findings, model, sections).items():
        write_word(folder / f"{name}.docx", parts, pictures, notice)


def compose(findings: Findings, model: Model, sections: Sequence[Section]) -> dict[str, list[Part]]:
    shown = [
        replace(section, blocks=[tripod.for_manuscript(sections, bool(findings.external))])
        if section.key == "tripod"
        else section
        for section in sections
        if section.key != "method"
    ]
    draft = Exhibits(shown)
    list(_manuscript(findings, model, draft))
    exhibits = Exhibits(shown, draft)
    main = list(exhibits.placed(_manuscript(findings, model, exhibits)))
    rest = list(_supplement(findings, exhibits))
    main, rest = (list(_with_target(findings, shown, parts)) for parts in (main, rest))
    return {"manuscript": [*main, *_references(main)], "supplement": [*rest, *_references(rest)]}


def _with_target(findings: Findings, sections: Sequence[Section], parts: Iterable[Part]) -> Parts:
    """An exhibit stands alone, so one of the main horizon or grade names it in its title."""
    main = naming.main(findings)
    blocks = (b for own in sections if targets.is_of_main(findings, own) for b in own.blocks)
    names = {key(b) for b in blocks if isinstance(b, TextTable | Figure)}
    names |= {("Table", "table-one-abridged")}
    for part in parts:
        if main and isinstance(part, Numbered) and key(part.exhibit) in names:
            title = f"{part.exhibit.title.rstrip('.')} ({main.label})"
            part = replace(part, exhibit=replace(part.exhibit, title=title))
        yield part


def _manuscript(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    yield from front.front(findings, model)
    yield Heading("Introduction", 1, new_page=True)
    yield prompt(_OWN["prompts"]["Introduction"])
    yield Text(front.objective(findings))
    yield Heading("Methods", 1)
    for heading, text in method.topics(findings, model).items():
        left = _OWN["prompts"].get(heading) or (not text and _OWN["if_unsaid"].get(heading))
        if heading == "Comparators" and findings.existing:
            left = "add each existing score to the references."
        yield from _under(heading, [*([prompt(left)] if left else []), Text(text)])
    yield Heading("Results", 1)
    yield from _results(findings, model, exhibits)
    yield Heading("Discussion", 1)
    yield from map(prompt, _OWN["discussion"])
    yield Heading("Declarations", 1)
    yield from map(prompt, _OWN["declarations"])
    yield Text(
        f"{exhibits.cite('Table', 'tripod')} lists the items of the TRIPOD+AI statement (Collins "
        "et al., 2024), and where each is addressed."
    )


def _results(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    def specification() -> Parts:
        yield from in_full.in_full(findings, model, exhibits)
        yield from further.selection(findings, exhibits)
        yield from further.length(findings, exhibits)

    analyses = {_analysis(s): s for s in exhibits.supplement if _analysis(s) in ANALYSES}
    parts = {
        "Participants": results.participants(findings, exhibits),
        "Model specification": specification(),
        "Performance": results.performance(findings, model, exhibits),
        "Effect of the edits": further.edited(findings, exhibits),
        "Added value": further.gained(findings, exhibits),
        "Comparison with other models": results.comparison(findings, exhibits),
        "Risk groups": further.risk_group_results(findings, exhibits),
        "Model updating": results.update(findings, exhibits),
        "Further analyses": further.analyses(findings, exhibits, analyses),
    }
    order = list(parts)
    if findings.external and findings.external.update:  # the model to give is then the update
        order.remove("Model specification")
        order.insert(order.index("Model updating") + 1, "Model specification")
    for heading in order:
        yield from _under(heading, parts[heading])


def _under(heading: str, parts: Iterable[Part]) -> Parts:
    """A subsection, which has no heading if it has no text."""
    for place, part in enumerate(p for p in parts if not isinstance(p, Text) or p.text):
        if not place:
            yield Heading(heading)
        yield part


def _analysis(section: Section) -> str:
    return section.key.replace("-", "_")


def _supplement(findings: Findings, exhibits: Exhibits) -> Parts:
    yield Heading("Supplementary material", 0)
    yield Text(front.title(findings))
    for section in exhibits.supplement:
        analysis = ANALYSES.get(_analysis(section))
        title = _OWN["headings"].get(section.key) or (analysis.title if analysis else section.title)
        yield Heading(title, 1)
        for block in section.blocks:
            if isinstance(block, TextTable | Figure):
                titled = replace(block, title=_OWN["titles"].get(block.name, block.title))
                if isinstance(titled, TextTable):
                    titled = replace(titled, note=_for_readers(titled.note))
                yield Numbered(exhibits.supplementary[key(block)], titled)
            elif section.key in _OWN["explained"]:
                continue
            elif isinstance(block, Bullets):
                yield Bullets([*filter(None, map(_for_readers, block.items))])
            elif text := _for_readers(block.text):
                yield replace(block, text=text)


def _for_readers(text: str) -> str:
    """Without the report's advice on what to change in the study file."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    return " ".join(own for own in sentences if not _ADVICE.search(own))


def _references(parts: Sequence[Part]) -> Parts:
    text = " ".join(map(_words, parts))
    cited = [
        work["text"]
        for work in _WORKS
        if re.search(rf"{re.escape(work['cited'])},? \(?{work['year']}", text)
    ]
    if cited:
        yield Heading("References", 1)
        yield from (Text(work, "reference") for work in cited)


def _words(part: Part) -> str:
    if isinstance(part, Numbered):
        own = part.exhibit
        return own.note if isinstance(own, TextTable) else own.caption
    return part.text if isinstance(part, Text) else ""
