"""Fitting the heads for flaws, subjects and appeal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from palate.arrays import Floats
from palate_photos.features.prompts import APPEAL_PROMPTS, PROMPTS, SUBJECT_PROMPTS
from palate_photos.models.labels import FLAWS, SUBJECT_CLASSES, Labeller, Linear, unit_rows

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
# About one standard deviation of the head's scores on restaurant photos.
_APPEAL_SCALE = 4
# A subject's mean appeal is shrunk toward that of all photos by this many.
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
        """A fitted linear model of scaled features, as one of plain features."""
        weights = (np.atleast_2d(model.coef_) * self.scale).T
        bias = model.intercept_ - self.mean @ weights
        return Linear(np.ascontiguousarray(weights, np.float32), bias.astype(np.float32))


def fit_flaws(own: Floats, examples: Examples) -> Linear:
    """Logistic regression of the examples against the installation's `own` photos."""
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


def teachers_subjects(scores: Floats) -> Floats:
    """(photos, SUBJECT_CLASSES) logits: that of each class's best prompt."""
    columns = ([PROMPTS.index(text) for text in SUBJECT_PROMPTS[name]] for name in SUBJECT_CLASSES)
    return np.column_stack([scores[:, own].max(1) for own in columns])


def teachers_appeal(scores: Floats) -> Floats:
    good, bad = (
        [PROMPTS.index(text) for text in side] for side in zip(*APPEAL_PROMPTS, strict=True)
    )
    return np.asarray((scores[:, good] - scores[:, bad]).sum(1))


def fit_labeller(
    flaw: Linear, taught: Floats, scores: Floats, examples: Examples, blocks: Mapping[str, int]
) -> Labeller:
    """`taught` has the features of the photos that the teacher gave `scores`."""
    shares = softmax(teachers_subjects(scores) / _TEACHER_TEMPERATURE, axis=1)
    subject = _fit_subjects(taught, shares, examples, blocks)
    appeal = _fit_appeal(taught, shares, teachers_appeal(scores))
    return Labeller(flaw, subject, appeal, unit_rows(taught[:, : blocks["content"]]))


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
    """Against others of its subject: the prompts speak of food, and so are hardest on food."""
    centred = appeal - appeal.mean()
    subject_means = centred @ shares / (shares.sum(0) + _SUBJECT_PRIOR)
    targets = (centred - shares @ subject_means) / _APPEAL_SCALE
    scaling = _Scaling.fit(taught)
    return scaling.folded_into(Ridge(_APPEAL_RIDGE).fit(scaling(taught), targets))
