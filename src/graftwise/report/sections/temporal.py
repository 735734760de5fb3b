"""Models built on the earlier patients, judged on the later."""

from graftwise.analyses.temporal import Result
from graftwise.report.document import Blocks, Text, titled
from graftwise.report.sections._groups import groups_table
from graftwise.report.verdict import reach
from graftwise.study.results import Findings


@titled("temporal", "Does it hold up over time?")
def section(findings: Findings, result: Result) -> Blocks:
    rows = "rows" if result.earlier is None else f"{result.earlier:,} rows"
    later, rest = max(part.rows or 0 for part in result.models), ""
    if result.earlier and later and (neither := findings.rows - result.earlier - later):
        rest = f" The other {neither:,} rows have no date, or are earlier rows of later patients."
    yield Text(reach.over_time(findings, result).text)
    yield Text(
        f"Each model was built on the {rows} from before {result.start}, and "
        f"judged on those from then on.{rest} Practice changes, so this can be a harder test "
        "than cross-validation; resting on one split, it is also a less precise one."
    )
    yield groups_table("temporal", f"From {result.start} on", "Model", result.models)
