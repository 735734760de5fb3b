"""The one resampling engine: fit any model on each split, and predict the rows held out."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.card import Card
from graftwise.models.cards import CardModel, card_json
from graftwise.models.existing import ExistingScore
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.splits import Split
from graftwise.validation.fitting import Fitted, fit_targets, risk_of_rows
from graftwise.validation.group_rule import learn_limits
from graftwise.validation.sample import Sample
from graftwise.validation.standing import Standing, standing
from graftwise.validation.tabled import Tabled
from graftwise.validation.workers import Started, Workers


class HeldOut(NamedTuple):
    """A model's risks while each row was held out, and the threshold of the fit that gave them.

    The arrays are repeats x rows x targets, and `at` takes one target from them. `refit` is the
    row's risk from another fold's fit, which shows how far fits differ. `standing` is where the
    held-out risk stood among all of its own fit's risks. A given model has neither. If
    the model is a card, `cards` has the one that each split found: splits x targets. `limits` are
    the risks at which each split's fit starts a risk group: splits x 2 x targets. If the fits
    kept a card of every size, `sizes` has each split's totals for the main target: sizes x its
    held-out rows and then its `watched_rows`.
    """

    risk: Floats
    threshold: Floats
    qualified: Bools  # splits x targets
    refit: Floats | None = None
    standing: Standing | None = None
    cards: Sequence[Any] = ()
    limits: Floats | None = None
    sizes: Sequence[Floats] = ()

    def at(self, target: int) -> "HeldOut":
        def take(values: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(values[..., target])

        return HeldOut(
            take(self.risk),
            take(self.threshold),
            take(self.qualified),
            None if self.refit is None else take(self.refit),
            None if self.standing is None else Standing(*map(take, self.standing)),
            [own[target] for own in self.cards],
            None if self.limits is None else take(self.limits),
            self.sizes,
        )


@dataclass(frozen=True)
class Resampled:
    """Some models' held-out risks on the same splits, and any fits to everyone.

    `held_out`, `final` and `weight` are those of the sample's target in focus. A model's figures
    are those of its final fit, if it has one.
    """

    sample: Sample
    splits: Sequence[Split]
    risks: Mapping[str, HeldOut]
    fits: Mapping[str, Sequence[Fitted]] = field(default_factory=dict)  # one for each target
    policy: ThresholdPolicy = YOUDEN
    # For a given model, each row's cell in the figures of its threshold and its risk groups.
    parts: Mapping[str, Ints] = field(default_factory=dict)
    tabled: Mapping[str, Tabled] = field(default_factory=dict)  # for a model that was fitted here

    def at(self, target: int) -> Self:
        return replace(self, sample=self.sample.at(target))

    @cached_property
    def held_out(self) -> Mapping[str, HeldOut]:
        return {key: own.at(self.sample.focus) for key, own in self.risks.items()}

    @property
    def final(self) -> Mapping[str, Fitted]:
        return {key: own[self.sample.focus] for key, own in self.fits.items()}

    @cached_property
    def weight(self) -> Floats:
        """Repeats x rows, learned from each row's training set; 0 if it was not held out."""
        weight = np.zeros((_repeats(self.splits), len(self.sample.y)))
        for train, test, repeat in self.splits:
            weight[repeat, test] = self.sample.weights(train if len(train) else None)[test]
        return weight

    def with_final(self, fits: Mapping[str, Sequence[Fitted]]) -> Self:
        """With these fits to everyone, from `fit_everyone`."""
        return replace(self, fits={**self.fits, **fits})

    def with_given(self, key: str, risk: Floats, threshold: float | None) -> Self:
        """With, in first place, a model fitted elsewhere. Its risks are alike in every repeat."""
        risks = np.tile(risk.reshape(len(risk), -1), (_repeats(self.splits), 1, 1))
        qualified = np.ones((1, risks.shape[-1]), bool)
        given = HeldOut(risks, np.full(risks.shape, threshold or 0.0), qualified)
        return replace(self, risks={key: given, **self.risks})

    def with_scores(self, scores: pd.DataFrame, final: bool = False) -> Self:
        """With existing scores, such as MELD. Each column is turned into risks on each split."""
        models = {str(label): ExistingScore(label) for label in scores}
        theirs = self.sample.with_frame(scores)
        risks = resample(models, theirs, self.splits, policy=self.policy).risks
        found = replace(self, risks={**self.risks, **risks})
        return found.with_final(fit_everyone(models, theirs, self.policy)) if final else found


def unsplit(sample: Sample) -> Resampled:
    """Every row held out at once, for judging given models. Add them by `with_given`."""
    return Resampled(sample, [Split(np.arange(0), np.arange(len(sample.y)))], {})


def resample(
    models: Mapping[str, Any],
    sample: Sample,
    splits: Sequence[Split],
    *,
    policy: ThresholdPolicy = YOUDEN,
    seed: int = 0,
    workers: Workers | None = None,
    step: str = "Validating",
) -> Resampled:
    """Refit every model on every split. `graftwise.validation.fitting` says what a model is."""
    seeds, watched = split_seeds(seed, splits), watched_rows(splits)
    tasks = [
        (model, *task)
        for task in zip(splits, watched, seeds, strict=True)
        for model in models.values()
    ]
    outputs = (workers or Workers()).map(step, partial(_hold_out, sample, policy), tasks)
    risks = {
        key: _gather(outputs[place :: len(models)], sample, splits, watched)
        for place, key in enumerate(models)
    }
    return Resampled(sample, splits, risks, policy=policy)


def held_out_of(
    fits: Sequence[Sequence[Fitted]], sample: Sample, splits: Sequence[Split]
) -> HeldOut:
    """What `resample` gives for one model, from fits that exist already: splits x targets."""
    watched = watched_rows(splits)
    outputs = [_scored(sample, *task) for task in zip(fits, splits, watched, strict=True)]
    return _gather(outputs, sample, splits, watched)


def fit_everyone(
    models: Mapping[str, Any],
    sample: Sample,
    policy: ThresholdPolicy = YOUDEN,
    seed: int = 0,
    workers: Workers | None = None,
) -> dict[str, list[Fitted]]:
    """The final models, as they would be delivered: for each, a fit for every target."""
    with closing(start_everyone(models, sample, policy, seed, workers or Workers())) as fits:
        return dict(zip(models, fits.results(), strict=True))


def start_everyone(
    models: Mapping[str, Any], sample: Sample, policy: ThresholdPolicy, seed: int, workers: Workers
) -> Started[list[Fitted]]:
    """Those fits, in the order of the `models`, on which the workers start at once."""
    everyone = np.arange(len(sample.y))
    work = partial(fit_targets, sample=sample, rows=everyone, policy=policy, seed=seed)
    return workers.start("Fitting to everyone", work, list(models.values()))


def _repeats(splits: Sequence[Split]) -> int:
    return max(split.repeat for split in splits) + 1


def split_seeds(seed: int, splits: Sequence[Split]) -> list[int]:
    return np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()


def watched_rows(splits: Sequence[Split]) -> list[Ints]:
    """For each split, the rows that the one before it in its repeat held out."""
    before = {split.repeat: split.test for split in splits}
    watched = []
    for split in splits:
        watched.append(before[split.repeat])
        before[split.repeat] = split.test
    return watched


def _hold_out(
    sample: Sample, policy: ThresholdPolicy, task: tuple[Any, Split, Ints, int]
) -> dict[str, np.ndarray]:
    model, split, watched, seed = task
    return _scored(sample, fit_targets(model, sample, split.train, policy, seed), split, watched)


def _scored(
    sample: Sample, fits: Sequence[Fitted], split: Split, watched: Ints
) -> dict[str, np.ndarray]:
    """One split's part of each field of `HeldOut`, as plain arrays that a checkpoint can keep."""
    (train, test, _), by_target = split, list[dict[str, Any]]()
    for fitted, own in zip(fits, sample.by_target(), strict=True):
        risk = np.full(len(own.y), np.nan)
        risk[train] = fitted.risk
        risk[test] = risk_of_rows(fitted.model, own, test)
        by_target.append(
            {
                "risk": risk[test],
                "threshold": fitted.threshold,
                "qualified": fitted.qualified,
                "refit": risk[watched],
                "standing": standing(risk[test], risk, own.weights(train)),
                "limits": learn_limits(fitted, own, train),
            }
        )
    cards = [fit.model.shifted_card_ for fit in fits if isinstance(fit.model, CardModel)]
    found = {name: np.stack([own[name] for own in by_target], axis=-1) for name in by_target[0]}
    if isinstance(main := fits[0].model, CardModel) and main.sizes_:
        found["sizes"] = main.totals_by_size(sample.columns(np.append(test, watched)))
    return found | {"cards": np.array([card_json().dump_json(card) for card in cards])}


def _gather(
    outputs: list[dict[str, np.ndarray]],
    sample: Sample,
    splits: Sequence[Split],
    watched: list[Ints],
) -> HeldOut:
    shape = (_repeats(splits), len(sample.y), len(sample.outcome.targets()))
    risk, threshold, refit = np.full((3, *shape), np.nan)
    stood = np.full((len(Standing._fields), *shape), np.nan)
    for (_, test, repeat), rows, output in zip(splits, watched, outputs, strict=True):
        risk[repeat, test], threshold[repeat, test] = output["risk"], output["threshold"]
        refit[repeat, rows], stood[:, repeat, test] = output["refit"], output["standing"]
    np.copyto(refit, risk, where=np.isnan(refit))
    texts = (output["cards"].tolist() for output in outputs)
    cards: list[list[Card]] = [list(map(card_json().validate_json, own)) for own in texts if own]
    qualified, limits = (np.array([own[key] for own in outputs]) for key in ("qualified", "limits"))
    sizes = [output["sizes"] for output in outputs if "sizes" in output]
    return HeldOut(risk, threshold, qualified, refit, Standing(*stood), cards, limits, sizes)
