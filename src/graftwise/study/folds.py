"""What a validation found in each fold, kept so that its card can be edited without a new search.

It holds each patient's risks, and cards that were built on parts of the cohort, so it is saved in
`private/`.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from graftwise._records import FORMAT, Format, Record
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.card import Card, LogisticMap
from graftwise.modelfile.lines import RiskLines
from graftwise.prepare.preparation import Screened
from graftwise.settings.study import Settings
from graftwise.splits import Split, row_keys
from graftwise.validation.engine import HeldOut, Resampled
from graftwise.validation.fitting import Fitted
from graftwise.validation.standing import Standing

FOLDS = "private/folds.json"
# None of these bears on what a search finds.
_BESIDE_THE_SEARCH: dict[str, Any] = {
    **dict.fromkeys(("format", "title", "use", "edits", "groups"), True),
    "data": {"file", "dictionary"},
}


class Packed(Record):
    """An array of numbers, exactly and briefly: compressed 64-bit floats in Base64."""

    shape: tuple[int, ...]
    content: str

    @classmethod
    def of(cls, values: Any) -> Self:
        array = np.asarray(values, "<f8")
        content = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
        return cls(shape=array.shape, content=content)

    def array(self) -> np.ndarray:
        raw = zlib.decompress(base64.b64decode(self.content))
        return np.frombuffer(raw, "<f8").reshape(self.shape).copy()


class KeptModel(Record):
    """A model beside the card: its held-out risks, and what its fits to everyone gave."""

    held_out: Packed  # the risks, thresholds, refits and standings of a `HeldOut`
    qualified: Packed
    finals: list[tuple[float, bool, Packed]]  # for each target, a `Fitted` without its model

    @classmethod
    def of(cls, resampled: Resampled, key: str) -> Self:
        own = resampled.risks[key]
        return cls(
            held_out=Packed.of([own.risk, own.threshold, own.refit, *(own.standing or ())]),
            qualified=Packed.of(own.qualified),
            finals=[(f.threshold, f.qualified, Packed.of(f.risk)) for f in resampled.fits[key]],
        )

    def risks(self) -> HeldOut:
        risk, threshold, refit, *stood = self.held_out.array()
        return HeldOut(risk, threshold, self.qualified.array() > 0, refit, Standing(*stood))

    def fits(self) -> list[Fitted]:
        return [Fitted(None, at, met, risk.array()) for at, met, risk in self.finals]


class FoundCards(Record):
    """The search's card for everyone and for each split, with the main target's risks."""

    card: Card
    cards: list[Card]
    # With several targets: the card's lines, relative to the main one. And for each other target,
    # the map to its risk of that card, and then of each split's.
    lines: RiskLines | None = None
    maps: tuple[tuple[LogisticMap, ...], ...] = ()

    @classmethod
    def of(cls, resampled: Resampled, key: str) -> Self:
        finals = [fit.model for fit in resampled.fits[key]]
        every = [[model.shifted_card_ for model in finals], *resampled.risks[key].cards]
        (card, *cards), *others = zip(*every, strict=True)
        return cls(
            card=card,
            cards=cards,
            lines=finals[0].other_targets_,
            maps=[[own.risk_map for own in target] for target in others],
        )

    def at(self, target: int) -> list[Card]:
        """The card for everyone and then those of the splits, with this target's risks."""
        cards = [self.card, *self.cards]
        if not target:
            return cards
        return [own.with_risks(m) for own, m in zip(cards, self.maps[target - 1], strict=True)]


class Folds(Record):
    """All that an edit needs of the search and its validation."""

    format: Format = FORMAT
    patients: str  # see `patients_digest`
    settings: str  # see `settings_digest`
    found: FoundCards
    screened: list[Screened]
    fold_of: Packed  # repeats x rows: the number of the split that held the row out
    others: Mapping[str, KeptModel]

    @property
    def card(self) -> Card:
        """The card before any edit."""
        return self.found.card

    @classmethod
    def of(cls, resampled: Resampled, cohort: Cohort, settings: Settings) -> Self:
        """From a validation whose delivered model is a card. `settings` are the resolved ones."""
        key, *others = settings.models.keys
        fold_of = np.zeros(resampled.weight.shape)
        for number, (_, test, repeat) in enumerate(resampled.splits):
            fold_of[repeat, test] = number
        return cls(
            patients=patients_digest(cohort),
            settings=settings_digest(settings),
            found=FoundCards.of(resampled, key),
            screened=resampled.final[key].model.screened_,
            fold_of=Packed.of(fold_of),
            others={other: KeptModel.of(resampled, other) for other in others},
        )

    def is_whole(self) -> bool:
        """Whether it has a card for every split, at every target."""
        sizes = {1 + len(self.found.cards), *map(len, self.found.maps)}
        return sizes == {1 + len(self.splits())}

    def splits(self) -> list[Split]:
        return [
            Split(np.flatnonzero(line != number), np.flatnonzero(line == number), repeat)
            for repeat, line in enumerate(self.fold_of.array())
            for number in np.unique(line)
        ]


def patients_digest(cohort: Cohort) -> str:
    """It changes with any predictor, outcome or grouping of the rows that are modelled."""
    sample = cohort.sample
    columns = [*(sample.frame[name] for name in sample.frame), *sample.outcome.columns()]
    keys = row_keys([*columns, sample.patients]).astype("<u8")
    return hashlib.sha256(keys.tobytes() + repr(list(sample.frame)).encode()).hexdigest()


def settings_digest(settings: Settings) -> str:
    """It leaves out defaults, so that a setting that a later release adds does not change it."""
    content = settings.model_dump(mode="json", exclude=_BESIDE_THE_SEARCH, exclude_defaults=True)
    content = {key: own for key, own in content.items() if own != {}}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
