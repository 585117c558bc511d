"""Fitting the heads for flaws, subjects and appeal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from palate.arrays import Floats
from palate_photos.models.familiarity import KnownPhotos, unit_rows
from palate_photos.models.labeller import (
    APPEAL_SCALE,
    CLASS_LOGITS,
    RAW_APPEAL,
    SUBJECT_CLASSES,
    TYPICAL_RAW_APPEAL,
    Labeller,
    Linear,
)
from palate_photos.models.labels import FLAWS

# For each kind of example, the features of those that training made.
Examples = Mapping[str, Floats]

SOUND = "sound"

# Each class weighs 1 in all. The first pass is too stiff to learn that the installation's own
# spoilt photos are sound, and so finds them; the later ones are fitted without them.
_FLAW_PASSES = (0.005, 0.01, 0.02)
_SURELY_SPOILT = 0.2
_SUBJECT_RIDGE, _APPEAL_RIDGE = 300, 600
_SUBJECT_BLOCK_WEIGHTS = {"content": 1.0, "look": 0.5, "style": 0.5}
_TEACHER_TEMPERATURE = 2
# Least squares undersells a rare class, so its score is divided by its share to this power.
_RARITY_POWER, _RAREST_SHARE = 0.2, 0.005
# Showing a guest's portrait does more harm than passing over a good photo.
_CAUTION_FOR_PEOPLE = 1.4
# A subject's mean appeal is shrunk toward a common one, which counts as this many photos.
_SUBJECT_PRIOR = 5


@dataclass(frozen=True)
class _Scaling:
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, features: Floats) -> Self:
        deviation = features.std(0)
        return cls(features.mean(0), 1 / (deviation + 0.01 * deviation.mean() + 1e-6))

    def __call__(self, features: Floats) -> Floats:
        return (features - self.mean) * self.scale

    def folded_into(self, model: Any) -> Linear:
        """Convert a linear model fitted on scaled features into one that takes plain features."""
        weights = (np.atleast_2d(model.coef_) * self.scale).T
        bias = model.intercept_ - self.mean @ weights
        return Linear(np.ascontiguousarray(weights, np.float32), bias.astype(np.float32))


def fit_flaws(own: Floats, examples: Examples) -> Linear:
    """Fit the flaw head: logistic regression of the examples against the `own` photos."""
    documents = np.vstack([examples["document"], examples["menu"]])
    by_flaw = {**examples, SOUND: np.vstack([own, examples[SOUND]]), "document": documents}
    parts = [by_flaw[flaw or SOUND] for flaw in FLAWS]
    features = np.vstack(parts)
    flaws = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    scaling = _Scaling.fit(features)
    scaled, is_example = scaling(features), flaws != FLAWS.index(None)
    kept = np.ones(len(flaws), bool)
    for softness in _FLAW_PASSES:
        weights = 1 / np.bincount(flaws[kept])[flaws[kept]]
        model = LogisticRegression(C=softness, max_iter=1_000)
        model.fit(scaled[kept], flaws[kept], weights)
        is_sound = model.predict_proba(scaled)[:, FLAWS.index(None)] > _SURELY_SPOILT
        if (is_sound & ~is_example).any():
            kept = is_example | is_sound
    return scaling.folded_into(model)


def known_photos(own: Floats, examples: Examples, blocks: Mapping[str, int]) -> KnownPhotos:
    """The photos that the heads know: the installation's `own`, then the drawn documents."""
    features = np.vstack([own, examples["document"], examples["menu"]])
    return KnownPhotos(unit_rows(features[:, : blocks["content"]]))


def fit_labeller(
    flaw: Linear, taught: Floats, opinions: Floats, examples: Examples, blocks: Mapping[str, int]
) -> Labeller:
    """Fit the subject and appeal heads, and return them with `flaw` as a labeller.

    `taught` has the features of the photos of which the teacher gave its `opinions`.
    """
    shares = softmax(opinions[:, CLASS_LOGITS] / _TEACHER_TEMPERATURE, axis=1)
    raw_appeal = opinions[:, RAW_APPEAL]
    subject = _fit_subjects(taught, shares, examples, blocks)
    appeal = _fit_appeal(taught, shares, raw_appeal)
    known = known_photos(taught, examples, blocks)
    # Placeholders or drawings are no measure for a real photo.
    is_distinct = ~known.are_repeated[: len(taught)]
    mean_appeals = _subject_means(shares[is_distinct], raw_appeal[is_distinct], TYPICAL_RAW_APPEAL)
    return Labeller(flaw, subject, appeal, known, mean_appeals)


def _fit_subjects(
    taught: Floats, shares: Floats, examples: Examples, blocks: Mapping[str, int]
) -> Linear:
    drawn = {SUBJECT_CLASSES.index(name): examples[name] for name in ("document", "menu")}
    drawn_classes = np.repeat(list(drawn), [len(part) for part in drawn.values()])
    features = np.vstack([taught, *drawn.values()])
    targets = np.vstack([shares, np.eye(len(SUBJECT_CLASSES))[drawn_classes]])
    boost = targets.mean(0).clip(_RAREST_SHARE) ** -_RARITY_POWER
    boost[SUBJECT_CLASSES.index("people")] *= _CAUTION_FOR_PEOPLE
    plain = _Scaling.fit(features)
    emphasis = np.repeat([_SUBJECT_BLOCK_WEIGHTS[name] for name in blocks], list(blocks.values()))
    scaling = _Scaling(plain.mean, plain.scale * emphasis)
    return scaling.folded_into(Ridge(_SUBJECT_RIDGE).fit(scaling(features), targets * boost))


def _fit_appeal(taught: Floats, shares: Floats, appeal: Floats) -> Linear:
    """Fit the appeal head, which judges a photo against others of its subject.

    The prompts speak of food, and so are hardest on food.
    """
    subject_means = _subject_means(shares, appeal, appeal.mean())
    targets = (appeal - shares @ subject_means) / APPEAL_SCALE
    scaling = _Scaling.fit(taught)
    return scaling.folded_into(Ridge(_APPEAL_RIDGE).fit(scaling(taught), targets))


def _subject_means(shares: Floats, appeal: Floats, prior_mean: float) -> Floats:
    excess = (appeal - prior_mean) @ shares
    return np.asarray(prior_mean + excess / (shares.sum(0) + _SUBJECT_PRIOR))
