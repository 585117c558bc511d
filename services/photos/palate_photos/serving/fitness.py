"""Which of an album's photos may be shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.answers.photos import Subject
from palate.arrays import Ints
from palate_photos.models.labels import Labels

_SHOWN_ONLY_IF_ASKED = ("menu", "people")
# The least appealing photo of every so many is left out.
_ONE_IN = 4


class Eligibility(NamedTuple):
    skip_unfit: bool = False
    skip_low_rated: bool = False
    subject: Subject | None = None

    def narrow(self, places: Ints, labels: Sequence[Labels]) -> Ints:
        """Those of `places` that have the subject, and are fit if they must be."""
        kept = [at for at in places.tolist() if self.admits(labels[at])]
        if self.skip_unfit and any(labels[at].appeal is not None for at in kept):
            on_topic = [at for at in kept if labels[at].subject != "other"]
            # Where most are `other`, the album is not a restaurant's, and they are its topic.
            kept = on_topic if 2 * len(on_topic) >= len(kept) else kept
            kept.sort(key=lambda at: labels[at].assumed_appeal)
            dullest = {at for at in kept[: len(kept) // _ONE_IN] if not labels[at].is_approved}
            kept = sorted(set(kept) - dullest)
        return np.array(kept, int)

    def admits(self, labels: Labels) -> bool:
        if self.skip_unfit and labels.flaw:
            return False
        if self.subject:
            return labels.subject == self.subject
        return not (self.skip_unfit and labels.subject in _SHOWN_ONLY_IF_ASKED)


FIT_TO_SHOW = Eligibility(skip_unfit=True, skip_low_rated=True)
