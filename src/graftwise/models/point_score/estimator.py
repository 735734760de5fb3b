"""The `PointScore` estimator: its options and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.expectations import Expectation, expectation
from graftwise.errors import InputError
from graftwise.modelfile.card import Card, Points
from graftwise.models.base import Training
from graftwise.models.cards import CardModel, training_totals
from graftwise.models.options import check_column, check_whole, checked_cuts, checked_directions
from graftwise.models.point_score.existing_score import fit_on_score
from graftwise.models.point_score.fitting import CardOptions, draft_card, empty_card
from graftwise.models.point_score.moment import risk_drifts
from graftwise.models.point_score.rules import unusable
from graftwise.models.point_score.selection import USUAL_MOST

MOST_TERMS = 50
USUAL_POINTS, MOST_POINTS = 5, 100


@dataclass(repr=False, eq=False)
class PointScore(CardModel):
    """A points card: a few variables with whole points, and a risk for each total.

    It is a scikit-learn classifier that takes a raw frame of numbers, categories, yes/no columns
    and blanks. It leaves out constants, dates and free text. Fitting says nothing about how good
    the card is; a `Study` validates it.

    A blank earns no points, and `predict_proba` counts it as the mean points of the training
    patients who had the value. A level that under 5 training patients had counts as "any other" if
    such levels together had 20 patients and 2% of the cohort. Otherwise it counts as a blank, and
    draws a `CellWarning`. A column of two whole numbers is read as two levels.

    Args:
        max_terms: The most rules, up to 50. A rule is one step from a band to the next. Fewer are
            used when more add nothing.
        max_points: The most points for one rule, up to 100. By default it is 5, or 100 with
            `start_from`. A variable's rules add up, so a band can have more.
        max_variables: Asks for the best card of up to so many variables. By default the card has
            the fewest, up to ten, that lose nothing that the cohort could measure.
        start_from: A column that holds an existing score, such as MELD. The card is then that score
            plus the rules that add to it, and the three limits above count those rules alone. In a
            study it may also be a formula, or a label under `[beat]`.
        moment: The column of each row's time, where a patient has a row for each time of scoring.
            It gets points if risk clearly drifts with it.
        directions: For each column named, `"up"` if its points must never fall as it rises, or
            `"down"` for the reverse. It applies to numbers, yes/no columns and ordered categories.
        cut_points: For each number named, the only cut-points to consider, up to 50. A value on a
            cut-point falls in the band above it.
        expectations: Whether to start from what is generally known of a column with that name, such
            as that a low albumin is the sick one. `directions` come before it.
        keep_sizes: Whether to keep the best card of every size up to ten too, in `sizes_`.
        required: Columns that must be on the card, even against the data.
        preparation: How columns are screened, with the keys of a study file's `[prepare]` table.
            `{"scored_blanks": ["crp"]}` lets that column's blanks earn points. A card fills in no
            blank.
        random_state: The seed. The order of the rows and of the columns makes no difference.

    Attributes:
        card_: The fitted card. Print it to read it.
        sizes_: With `keep_sizes`, the points of the best cards of at most 0, 1, 2 and more
            variables.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> frame = pd.DataFrame({"age": rng.integers(20, 90, 400)})
        >>> frame["sex"] = rng.choice(["F", "M"], 400)
        >>> died = rng.random(400) < np.where(frame.age >= 60, 0.6, 0.1)
        >>> PointScore(max_terms=1).fit(frame, died).card_.items[0].bands()
        [Band(label='< 60', points=0), Band(label='≥ 60', points=1)]
    """

    max_terms: int = 40
    max_points: int | None = None
    _: KW_ONLY
    max_variables: int | None = None
    start_from: str | None = None
    moment: str | None = None
    directions: Mapping[str, str | int] | None = None
    cut_points: Mapping[str, Sequence[float]] | None = None
    expectations: bool | Mapping[str, Expectation] = True
    keep_sizes: bool = False
    _fineness = 1.0

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.card_ = self._search(data, rng)
        return self.card_.risk(training_totals(self.card_, data))

    def _search(self, data: Training, rng: np.random.Generator) -> Card:
        options = self._options(data)
        has_room = len(data.required) + 2 <= min(options.max_variables, options.max_terms)
        if self.moment and has_room and risk_drifts(data, self.moment, options):
            data = replace(data, required=data.required | {self.moment})
        self.sizes_ = (Points((), 0),) if self.keep_sizes else ()
        if self.start_from is not None:
            return fit_on_score(data, self.start_from, options)
        if not data.variables:
            return empty_card(data)
        draft = draft_card(data, options, rng)
        selection = draft.selection
        if self.keep_sizes:
            most = min(max(USUAL_MOST, options.max_variables), options.max_terms)
            sizes = [selection.best_size(own) for own in range(selection.best_size(most) + 1)]
            self.sizes_ = tuple(draft.points(size)[0] for size in sizes)
        asked = self.max_variables and selection.best_size(options.max_variables)
        return draft.card(selection.shortest if asked is None else asked)

    def _required(self) -> frozenset[str]:
        return super()._required().union([] if self.start_from is None else [self.start_from])

    def _options(self, data: Training) -> CardOptions:
        check_whole("max_terms", self.max_terms, MOST_TERMS)
        usual = USUAL_POINTS if self.start_from is None else MOST_POINTS
        points = usual if self.max_points is None else self.max_points
        check_whole("max_points", points, MOST_POINTS)
        required = data.required - {self.start_from}
        most = max(USUAL_MOST, len(required))
        if self.max_variables is not None:
            check_whole("max_variables", most := self.max_variables)
        if len(required) > (most := min(most, self.max_terms)):
            raise InputError(
                f"{len(required)} variables are required, but max_terms and max_variables leave "
                f"room for {most}.",
                "Raise the limit, or require fewer.",
            )
        names = [variable.name for variable in data.variables]
        for name in sorted(required):
            check_column("required", name, data)
            if name not in names:
                raise unusable(name)
        return CardOptions(
            int(self.max_terms),
            int(points),
            int(most),
            checked_directions(self.directions, data),
            checked_cuts(self.cut_points, data),
            self._expectations(names),
            self._fineness,
        )

    def _expectations(self, names: list[str]) -> Mapping[str, Expectation]:
        if isinstance(given := self.expectations, bool):
            return {name: expectation(name) for name in names if given}
        if isinstance(given, Mapping) and all(isinstance(e, Expectation) for e in given.values()):
            return given
        raise InputError(f"expectations is {given!r}.", "Give true or false.")
