"""A photo's subject, appeal and flaw, from linear heads on its stored features."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np
from scipy.special import expit

from palate.answers.photos import Flaw, Subject
from palate.arrays import Floats

# Models store a label as its place in these, so their order is fixed.
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
FLAWS: tuple[Flaw | None, ...] = (None, *get_args(Flaw))
# The subject head's classes. A receipt or screenshot is served as `other`, with a flaw.
SUBJECT_CLASSES = (*SUBJECTS, "document")

# The columns of an array of labels. The first two are -1 where there was no teacher.
SUBJECT, APPEAL, FLAW = range(3)
LABEL_COLUMNS = 3
_UNKNOWN = -1

_SOUND, _BLANK, _DOCUMENT = map(FLAWS.index, (None, "blank", "document"))
# What a diner comes to see.
RESTAURANT_SUBJECTS: tuple[Subject, ...] = ("food", "drink", "inside", "outside")
OF_A_RESTAURANT = [SUBJECTS.index(subject) for subject in RESTAURANT_SUBJECTS]
_MENU, _OTHER, _DOCUMENT_CLASS = map(SUBJECT_CLASSES.index, ("menu", "other", "document"))
_APPEAL_DECIMALS = 4
# A linear head must call even a tulip food. Under this cosine to every taught photo, it is `other`.
_FAMILIAR = 0.25


class Labels(NamedTuple):
    subject: Subject | None = None
    appeal: float | None = None
    flaw: Flaw | None = None

    @classmethod
    def of(cls, row: Floats) -> "Labels":
        subject, appeal, flaw = row.tolist()
        if subject == _UNKNOWN:
            return _UNTAUGHT[int(flaw)]
        return _shared(SUBJECTS[int(subject)], round(appeal, _APPEAL_DECIMALS), FLAWS[int(flaw)])


_UNTAUGHT = [Labels(flaw=flaw) for flaw in FLAWS]
# A large city has many photos for each value.
_shared = lru_cache(maxsize=2**16)(Labels)


class Linear(NamedTuple):
    """`weights` is (features, outputs)."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class Labeller:
    """Photos given as vectors have no head. With no teacher there is only `flaw`.

    `taught` has the content of each photo that the teacher saw, at unit length.
    """

    flaw: Linear | None = None
    subject: Linear | None = None
    appeal: Linear | None = None
    taught: Floats | None = None

    def __call__(self, features: Floats) -> Floats:
        """(photos, LABEL_COLUMNS). A flaw scales appeal by the odds that the photo is sound."""
        labels = unlabelled(len(features))
        if self.flaw is None:
            return labels
        logits = self.flaw(features)
        flaws = logits.argmax(1)
        if self.subject and self.appeal and self.taught is not None:
            subjects = self.subject(features).argmax(1)
            likeness = unit_rows(features[:, : self.taught.shape[1]]) @ self.taught.T
            subjects[(likeness.max(1) < _FAMILIAR) & np.isin(subjects, OF_A_RESTAURANT)] = _OTHER
            flaws[(flaws == _SOUND) & (subjects == _DOCUMENT_CLASS)] = _DOCUMENT
            flaws[(flaws == _DOCUMENT) & (subjects == _MENU)] = _SOUND
            shows_nothing = np.isin(flaws, [_BLANK, _DOCUMENT]) | (subjects == _DOCUMENT_CLASS)
            labels[:, SUBJECT] = np.where(shows_nothing, _OTHER, subjects)
            odds = np.where(flaws == _SOUND, 1, np.exp(logits[:, _SOUND] - logits.max(1)))
            labels[:, APPEAL] = expit(self.appeal(features)[:, 0]) * odds
        labels[:, FLAW] = flaws
        return labels

    def quality_directions(self) -> Floats | None:
        """(features, scores) for the appeal and flaw heads."""
        parts = [head.weights for head in (self.appeal, self.flaw) if head]
        return np.hstack(parts) if parts else None


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6)))


def unlabelled(count: int) -> Floats:
    labels = np.full((count, LABEL_COLUMNS), _UNKNOWN, np.float32)
    labels[:, FLAW] = _SOUND
    return labels
