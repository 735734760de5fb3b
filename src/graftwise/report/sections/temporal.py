"""Models built on the earlier patients, judged on the later."""

from graftwise.report.document import Block, Section, Text
from graftwise.report.parts import parts_table
from graftwise.study.analyses.temporal import Result
from graftwise.study.results import Findings


def section(findings: Findings, result: Result) -> Section:
    rows = "rows" if result.earlier is None else f"{result.earlier:,} rows"
    blocks: list[Block] = [
        Text(
            f"Each model was built on the {rows} from before {result.start}, and "
            "judged on those from then on. Practice changes, so this can be a harder test than "
            "cross-validation; resting on one split, it is also a less precise one."
        ),
        parts_table("temporal", f"From {result.start} on", "Model", result.models),
    ]
    return Section("temporal", "Does it hold up over time?", blocks)
