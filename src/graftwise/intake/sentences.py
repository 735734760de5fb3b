"""The words for intake's decisions. They are stored in results, so they quote no patient's cell."""

from collections.abc import Collection, Sequence

from graftwise._words import counted, plain
from graftwise.errors import Message, listing
from graftwise.intake.decisions import Decision, Kind, TableEvidence, keeping
from graftwise.settings.repeated_rows import RowRule

# Each follows "It", or "Each" for several columns.
_REASONS = {
    Kind.OUTCOME: "is the outcome",
    Kind.DEFINES_OUTCOME: "helps to define the outcome",
    Kind.KNOWN_LATER: "is not known when the score would be used",
    Kind.NOT_LISTED: "is not on the study's list of predictors",
    Kind.MARKER: "is a marker, judged apart from the main model",
    Kind.BOOKKEEPING: "is REDCap's own record of a form or an event, and not of the patient",
    Kind.CENTRE: "names the centre",
    Kind.TIMES_ROWS: "only tells a patient's rows apart",
    Kind.IDENTIFIER: "is an identifier",
    Kind.TEXT: "is free text",
    Kind.DATES: "holds dates",
    Kind.EMPTY: "is blank in every row",
    Kind.CONSTANT: "is constant",
    Kind.ONLY_BLANKS_VARY: (
        'varies only in being blank or not, which earns no points. If a blank means "no", write '
        'that in the table, or set blank = "scored" for this column'
    ),
}
ABOUT_ROWS = {
    Kind.LATER_ROWS: "After the patient's first row",
    Kind.GATHERED_ROWS: "Merged into one row for each patient",
    Kind.EVENT_BY_MOMENT: "Had the event by the moment of use",
    Kind.NOT_FOLLOWED_AT_MOMENT: "Event, or end of follow-up, by the moment of use",
    Kind.LEFT_BY_MOMENT: "Had left by the moment of use",
    Kind.NO_START: "Start not recorded",
    Kind.MISSED_VISIT: "No row at the visit at which the score is used",
    Kind.NOTHING_IN_TIME: "Nothing recorded in time",
    Kind.NO_MOMENT: "Moment not recorded",
    Kind.ENDED_BY_MOMENT: "Follow-up had ended by the row's moment",
    Kind.NO_OUTCOME: "Outcome not recorded",
    Kind.NO_OUTCOME_OR_TIME: "Outcome or follow-up time not recorded",
    Kind.NO_PREDICTORS: "Every predictor blank",
    Kind.NO_EXACT_RISK: "Only a range of risks",
}
LATE_VALUES = (
    "Each value is the patient's first, whenever it came. Some may be from late in the stay, so "
    "the score may do less well at the start than its figures say."
)
# These only repeat what the study says, or what a column's heading does.
BY_THE_STUDY = {
    *(Kind.LATER_ROWS, Kind.GATHERED_ROWS),
    *(Kind.OUTCOME, Kind.DEFINES_OUTCOME, Kind.DROPPED, Kind.MARKER, Kind.EVENT_CONDITION),
    *(Kind.NOT_LISTED, Kind.STATED_UNIT, Kind.LIKELY_UNIT, Kind.IMPLAUSIBLE_VALUES),
    *(Kind.FAILED_FILTER, Kind.BLANK_FOR_FILTER, Kind.TOO_MANY_BLANKS),
}


def decided(decision: Decision) -> str:
    """Any decision with its evidence, as the check and the report list it."""
    name, seen = decision.column, decision.evidence
    match decision.kind:
        case Kind.EVENT_VALUE | Kind.EVENT_OR_CENSORED | Kind.GRADES:
            return event(decision)
        case Kind.TIME_UNIT:
            return f'The time "{name}" is in {seen.value}, since {seen.others[0]}.'
        case Kind.TIME_FROM_INDEX:
            return (
                f'The time "{seen.value}" is the same on all of a patient\'s rows, so it runs from '
                f'the start. Each row is followed from its own moment, "{seen.others[0]}".'
            )
        case Kind.GROUPED | Kind.SIMILAR:
            return grouping(decision)
        case Kind.FILLED_DOWN:
            return (
                f'"{name}" is written only on each patient\'s first row: the rows below it agree '
                f"with that row far beyond chance. It was filled down into {seen.count:,} rows."
            )
        case Kind.MISSING_CODES | Kind.IMPOSSIBLE_VALUES:
            return _blanked(decision)
        case Kind.CODES:
            return f'The numbers in "{name}" are codes with no order, since its heading says so.'
        case Kind.CENTRE if seen.others:
            return f'"{name}" names the centre, since {seen.others[0]}. It is no predictor.'
        case Kind.CONVERTED:
            what = counted(seen.count, f"were converted from {seen.others[0]} to {seen.value}")
            return f'In "{name}", {what}: those {seen.others[1]}, as the study says.'
        case Kind.WRONG_UNIT:
            return f'"{name}" is in doubt. {doubt(decision)}'
        case Kind.LEAK | Kind.FOLLOW_UP_LENGTH:
            return f'"{name}" is left out. It is {_likely_leak(seen)}.'
        case kind if kind in ABOUT_ROWS:
            return f"{counted(seen.count, 'were left out', 'row')}. {why_rows_left(decision)}."
    return f'"{name}" is left out. {why_left_out(decision)}'


def _blanked(decision: Decision) -> str:
    """Only conventional codes are named, which say nothing of a patient."""
    seen, (low, high) = decision.evidence, decision.evidence.limits
    codes, what = " and ".join(seen.others), counted(seen.count, "were read as blank")
    what += f" (first: row {seen.row})" if seen.row else ""
    if codes and low == high:
        why = f'so far from the other values, {codes} can only mean "missing"'
    else:
        why = f"the possible range is {plain(low)} to {plain(high)}"
        why += f', so {codes} must mean "missing"' if codes else ""
    return f'In "{decision.column}", {what}: {why}.'


def why_left_out(decision: Decision, several: bool = False) -> str:
    """Why a column is no predictor; with `several`, why all of a list are not."""
    subject, evidence = "Each" if several else "It", decision.evidence
    match decision.kind:
        case Kind.DROPPED:
            return f"The study drops {'them' if several else 'it'}."
        case Kind.DERIVED_FROM_LATER:
            return f'{subject} is derived from "{evidence.value}", which is not known yet.'
        case Kind.LEAK | Kind.FOLLOW_UP_LENGTH:
            return f"{subject} is a likely leak: {evidence.value}."
        case Kind.RECORDED_WITH_LATER:
            return (
                f"{subject} is a leak: by the dictionary, what it holds depends on "
                f'"{evidence.value}", which is not known yet.'
            )
        case Kind.NO_COMMON_VALUES:
            return (
                f"{subject} is too rarely recorded, or varies too little, to divide the patients "
                f"into two groups of {evidence.count} or more."
            )
    return f"{subject} {_REASONS[decision.kind]}."


def why_rows_left(decision: Decision) -> str:
    """The label of a step in the flow of patients."""
    match decision.kind:
        case Kind.FAILED_FILTER:
            return f"Failed the filter: {decision.evidence.value}"
        case Kind.BLANK_FOR_FILTER:
            return f"Blank for the filter: {decision.evidence.value}"
        case Kind.TOO_MANY_BLANKS:
            return f"Over {decision.evidence.value} of predictors blank"
    return ABOUT_ROWS[decision.kind]


def doubt(decision: Decision) -> str:
    """What is odd about a column's values, and what to do."""
    advice = " Correct the file, or set its unit." if decision.kind is Kind.WRONG_UNIT else ""
    return f"{oddity(decision)}.{advice}"


def oddity(decision: Decision) -> str:
    """What is odd about a column's values, in one sentence without its full stop."""
    seen = decision.evidence
    if decision.kind is Kind.WRONG_UNIT:
        return f"The file gives it in {seen.others[0]}, but its values fit {seen.value}"
    return counted(seen.count, "outside its plausible range were read as blank")


def event(decision: Decision) -> str:
    """How the event was told."""
    seen = decision.evidence
    if decision.kind is Kind.EVENT_CONDITION:
        return f"The event is {seen.value}."
    if decision.kind is Kind.GRADES:
        return f"The grades of {decision.column}, from the mildest, are {listing(seen.others, 12)}."
    rarer = "rarer values" if seen.count else ""
    others = " and ".join(filter(None, [listing(seen.others), rarer]))
    start = f'The event is "{seen.value}" in the column "{decision.column}".'
    if decision.kind is Kind.EVENT_OR_CENSORED:
        censored = "counts as censoring: name a competing event if one is"
        return f"{start} Any other value ({others}) {censored}."
    return f"{start} Any other value ({others}) counts as no event."


def grouping(decision: Decision) -> str:
    """Which rows are held out together."""
    seen = decision.evidence
    if decision.kind is Kind.GROUPED:
        return (
            f'"{decision.column}" repeats: {seen.total:,} rows have {seen.count:,} identifiers. '
            "Validation is grouped by it, so rows that share one are held out together."
        )
    return (
        f"{seen.count:,} rows agree with another in more than chance could explain, as one "
        "patient's rows do. None is removed, but those that agree are held out together."
    )


def rows_counted(rule: RowRule, timed: bool) -> str:
    """What was used of a patient's rows."""
    by = f"by {listing(rule.order)}" if rule.order else "in the order of the file"
    if not rule.summarises:
        return f"Each patient's first row is used, {by}."
    if not rule.until:
        ended = " Values from after follow-up or the stay had ended are not used."
        text = f"Each patient's first known value of each column is used, {by}."
        return text + ended * bool(timed or rule.left)
    text = f"The moment of use is {rule.moment_of_use[:1].lower()}{rule.moment_of_use[1:]}."
    text += f" Nothing recorded later, {by}, is used." * bool(rule.order)
    if timed:
        return f"{text} Only patients who were still followed then count, and from then."
    if rule.left:
        return f"{text} Patients who had left by then, by {listing(rule.left)}, do not count."
    return text


def warnings(leaks: Collection[Decision], doubted: Sequence[str]) -> list[str]:
    """What must stand before any figure: each likely leak, and the columns with odd values."""
    found: list[str] = [_leak(decision) for decision in leaks]
    if len(leaks) > 3:  # a wall of them would hide the verdict
        names = listing([str(decision.column) for decision in leaks], len(leaks))
        text = f"{names} are likely leaks, so they were left out. If one really is known when the "
        found = [Message(text, "score would be used, run again with ", keeping("NAME"), ".")]
    if doubted:
        found.append(
            f"The training data had impossible values or a doubtful unit in {listing(doubted)}."
        )
    return found


def _likely_leak(seen: TableEvidence) -> str:
    """A count is rounded down to tens, since all of those patients had the same outcome."""
    size = f" ({seen.count // 10 * 10:,} or more of them)" if seen.count else ""
    return f"a likely leak: {seen.value}{f' (AUC {seen.auc:.2f})' if seen.auc > 0.5 else size}"


def _leak(decision: Decision) -> Message:
    text = f'"{decision.column}" is {_likely_leak(decision.evidence)}, so it was left out. '
    if decision.kind is Kind.FOLLOW_UP_LENGTH:
        text += "If follow-up varies, give the outcome a time and a horizon in a study file. "
    text += "If it really is known when the score would be used,"
    return Message(text, " run again with ", decision.setting or "", ".")
