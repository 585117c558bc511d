"""A photo's subject, appeal and flaw, and how a model stores them."""

from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np

from palate.answers.photos import Flaw, Subject
from palate.arrays import Floats

# Models store a label as its place in these, so their order is fixed.
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
FLAWS: tuple[Flaw | None, ...] = (None, *get_args(Flaw))
SOUND = FLAWS.index(None)
# What staff say of a photo's flaw. It has a word for none, since None is for saying nothing.
FlawVerdict = Flaw | Literal["sound"]

# The columns of an array of labels. The first two are UNKNOWN where nothing could tell them.
SUBJECT, APPEAL, FLAW = range(3)
LABEL_COLUMNS = 3
UNKNOWN = -1

# What a diner comes to see.
RESTAURANT_SUBJECTS: tuple[Subject, ...] = ("food", "drink", "inside", "outside")
OF_A_RESTAURANT = [SUBJECTS.index(subject) for subject in RESTAURANT_SUBJECTS]

USUAL_APPEAL = 0.5
_APPEAL_DECIMALS = 4


class Labels(NamedTuple):
    """A photo's subject, appeal and flaw.

    One that staff call sound `is_approved`, and is fit to show at any appeal.
    """

    subject: Subject | None = None
    appeal: float | None = None
    flaw: Flaw | None = None
    is_approved: bool = False

    @classmethod
    def of(cls, row: Floats) -> "Labels":
        subject, appeal, flaw = row.tolist()
        if subject == UNKNOWN:
            return _UNTAUGHT[int(flaw)]
        return _shared(SUBJECTS[int(subject)], round(appeal, _APPEAL_DECIMALS), FLAWS[int(flaw)])

    def corrected(self, subject: Subject | None, verdict: FlawVerdict | None) -> "Labels":
        """These labels with staff's subject and flaw, where they gave one."""
        labels = self._replace(subject=subject) if subject else self
        if verdict is None:
            return labels
        if verdict != "sound":
            return labels._replace(flaw=verdict)
        appeal = USUAL_APPEAL if self.flaw else self.appeal  # a flaw had lowered it
        return labels._replace(appeal=appeal, flaw=None, is_approved=True)

    @property
    def assumed_appeal(self) -> float:
        """The appeal, or the usual one where it is unknown."""
        return USUAL_APPEAL if self.appeal is None else self.appeal


_UNTAUGHT = [Labels(flaw=flaw) for flaw in FLAWS]
# A large city has many photos for each value.
_shared = lru_cache(maxsize=2**16)(Labels)


def unlabelled(count: int) -> Floats:
    labels = np.full((count, LABEL_COLUMNS), UNKNOWN, np.float32)
    labels[:, FLAW] = SOUND
    return labels
