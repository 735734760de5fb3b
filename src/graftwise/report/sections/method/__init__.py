"""The methods of a paper, written from what ran. The report and the manuscript share them.

Each topic is a function that yields sentences: `data` for the patients, outcome and predictors,
`building` for a model that was built here, `given` for one that was not, and `analysis` for how
either was judged. Works are cited by author and year.
"""

from graftwise.modelfile.model import Model
from graftwise.report import prose
from graftwise.report.document import Blocks, Text, titled
from graftwise.report.sections import edits
from graftwise.report.sections.method import analysis, building, data, given
from graftwise.study.results import Findings


def topics(findings: Findings, model: Model) -> dict[str, str]:
    """Each heading, with its paragraph. That is empty where the run has nothing to say."""
    said = {"Participants": data.participants(findings), "Outcome": data.outcome(findings)}
    if own := findings.external:
        said |= {
            "The model under validation": given.provenance(findings, own, model),
            "Predictors": data.predictors(findings),
            "Sample size": analysis.sample_size(findings),
            "Missing data": given.blanks(findings, own),
            "Statistical analysis": analysis.external(findings, own),
            "Model updating": given.update(findings, own),
        }
    else:
        said |= {
            "Predictors": data.predictors(findings),
            "Sample size": analysis.sample_size(findings),
            "Missing data": building.blanks(findings),
            "Model development": building.development(findings),
            "Internal validation": analysis.internal(findings),
            "Edits after seeing the data": map(prose.formal, edits.methods(findings)),
            "Statistical analysis": analysis.measures(findings),
        }
    said |= {
        "Comparators": building.comparators(findings),
        "Risk groups": analysis.groups(findings),
        "Further analyses": analysis.further(findings),
        "Software": analysis.software(findings),
    }
    return {heading: " ".join(sentences) for heading, sentences in said.items()}


@titled("method", "Methods, for the manuscript", folded=True)
def method(findings: Findings, model: Model) -> Blocks:
    yield from map(Text, filter(None, topics(findings, model).values()))
