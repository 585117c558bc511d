"""Labelling photos: by linear heads where a photo is familiar, and otherwise by the teacher."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from palate.arrays import Bools, Floats, Ints
from palate_photos.models.familiarity import KnownPhotos
from palate_photos.models.labels import (
    APPEAL,
    FLAW,
    FLAWS,
    SOUND,
    SUBJECT,
    SUBJECTS,
    UNKNOWN,
    unlabelled,
)
from palate_photos.models.pixel_flaws import pixel_flaws

# The subject head's classes. A receipt or screenshot is served as `other`, with a flaw.
SUBJECT_CLASSES = (*SUBJECTS, "document")

# The columns of the teacher's opinions: a logit for each class, then the appeal.
# A row is NaN where the teacher was not asked.
CLASS_LOGITS, RAW_APPEAL = slice(len(SUBJECT_CLASSES)), len(SUBJECT_CLASSES)
OPINION_COLUMNS = RAW_APPEAL + 1
# About the mean of the teacher's appeal on restaurant photos, and the deviation of the head's.
TYPICAL_RAW_APPEAL, APPEAL_SCALE = -8, 4

_BLANK, _BLOWN_OUT, _DOCUMENT = map(FLAWS.index, ("blank", "blown_out", "document"))
_MENU, _OTHER, _DOCUMENT_CLASS = map(SUBJECT_CLASSES.index, ("menu", "other", "document"))
# The subject head's scores are about the classes' probabilities.
_CLEAR_LEAD = 0.2
_APPEAL_LEFT_BY_A_FLAW = 0.1


class Linear(NamedTuple):
    """A linear layer, `features @ weights + bias`. `weights` is (features, outputs)."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def _typical_appeals() -> Floats:
    return np.full(len(SUBJECT_CLASSES), TYPICAL_RAW_APPEAL, np.float32)


@dataclass(frozen=True)
class Labeller:
    """Gives photos a subject, appeal and flaw, by linear heads and the teacher's opinions.

    Photos given as vectors have no heads, and with no teacher there is only `flaw`. `mean_appeals`
    has the teacher's usual appeal for each class, against which its own is judged.
    """

    flaw: Linear | None = None
    subject: Linear | None = None
    appeal: Linear | None = None
    known: KnownPhotos | None = None
    mean_appeals: Floats = field(default_factory=_typical_appeals)

    def __call__(self, features: Floats, opinions: Floats) -> Floats:
        """The labels (photos, LABEL_COLUMNS), from the features and the teacher's opinions."""
        labels = unlabelled(len(features))
        if self.flaw is None:
            return labels
        is_familiar = self._are_familiar(features)
        flaws = np.where(is_familiar, self.flaw(features).argmax(1), pixel_flaws(features))
        classes, appeal_logits = self._classes_and_appeal(features, opinions, is_familiar)

        is_bright_or_sound = np.isin(flaws, [SOUND, _BLOWN_OUT])  # paper and screens are white
        flaws[is_bright_or_sound & (classes == _DOCUMENT_CLASS)] = _DOCUMENT
        flaws[(flaws == _DOCUMENT) & (classes == _MENU)] = SOUND
        shows_nothing = np.isin(flaws, [_BLANK, _DOCUMENT]) | (classes == _DOCUMENT_CLASS)
        subjects = np.where(shows_nothing, _OTHER, classes)
        appeal = expit(appeal_logits) * np.where(flaws == SOUND, 1, _APPEAL_LEFT_BY_A_FLAW)

        has_class = classes != UNKNOWN
        labels[has_class, SUBJECT] = subjects[has_class]
        labels[has_class, APPEAL] = appeal[has_class]
        labels[:, FLAW] = flaws
        return labels

    def needs_teacher(self, features: Floats) -> Bools:
        """For each photo, whether it is unfamiliar, or the subject head is torn over it."""
        if self.subject is None:
            return np.zeros(len(features), bool)
        *_, second, first = np.sort(self.subject(features)).T
        return np.asarray(~self._are_familiar(features) | (first - second < _CLEAR_LEAD))

    def quality_directions(self) -> Floats | None:
        """The appeal and flaw heads' weights, (features, scores), or None without those heads."""
        parts = [head.weights for head in (self.appeal, self.flaw) if head]
        return np.hstack(parts) if parts else None

    def _are_familiar(self, features: Floats) -> Bools:
        return self.known.are_familiar(features) if self.known else np.zeros(len(features), bool)

    def _classes_and_appeal(
        self, features: Floats, opinions: Floats, is_familiar: Bools
    ) -> tuple[Ints, Floats]:
        """Each photo's subject class and appeal logit.

        The class is the teacher's wherever it was asked. Familiar photos get the head's appeal.
        """
        was_asked = ~np.isnan(opinions[:, RAW_APPEAL])
        classes = np.where(was_asked, opinions[:, CLASS_LOGITS].argmax(1), UNKNOWN)
        logits = (opinions[:, RAW_APPEAL] - self.mean_appeals[classes]) / APPEAL_SCALE
        if self.subject and self.appeal:
            classes = np.where(is_familiar & ~was_asked, self.subject(features).argmax(1), classes)
            logits = np.where(is_familiar, self.appeal(features)[:, 0], logits)
        return classes, logits
