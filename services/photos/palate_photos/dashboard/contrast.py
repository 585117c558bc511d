"""Where an item's likers and dislikers really differ over its photos."""

import warnings

import numpy as np
from scipy.special import stdtr

from palate.answers.dashboard import Contrast
from palate.answers.photos import Picture, Subject
from palate.arrays import Floats, even_sample
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.cohorts import Cohort
from palate_photos.dashboard.wording import SUBJECT_WORDS
from palate_photos.models.labels import RESTAURANT_SUBJECTS
from palate_photos.serving.albums import Album
from palate_photos.serving.fitness import FIT_TO_SHOW
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links
from palate_photos.serving.selection import Selection

# Of naming a subject, and again of naming a photo, where the two sides do not differ.
_RISK = 0.03
_SHOWN, _MOST_PHOTOS = 3, 500


def contrast(
    index: PhotoIndex, links: Links, album: Album, likers: Cohort, dislikers: Cohort
) -> Contrast:
    places = album.fit[even_sample(len(album.fit), _MOST_PHOTOS)]
    subjects = np.array([album.photos[at].labels.subject for at in places.tolist()])
    named = [subject for subject in RESTAURANT_SUBJECTS if (subjects == subject).any()]
    with warnings.catch_warnings(action="ignore"):  # a guest may have taken all of one kind
        matches = [side.matches(index, album, places.tolist()) for side in (likers, dislikers)]
        photos = list(map(_centred, matches))
        kinds = [_centred(_means_by(own, subjects, named)) for own in matches]
        photo_leads, subject_leads = _real_leads(*photos), _real_leads(*kinds)

    def favoured(sign: int) -> Subject | None:
        leads = sign * subject_leads
        return named[int(leads.argmax())] if leads.max(initial=0) > 0 else None

    def pictures(sign: int) -> list[Picture]:
        merit = np.zeros(len(album.photos))
        merit[places] = sign * photo_leads
        if subject := favoured(sign):
            merit[places] = (subjects == subject) * (1 + merit[places])
        best = Selection(_SHOWN, True, FIT_TO_SHOW).pick(index, album, merit)
        return [links.picture(album.photos[at]) for at in best if merit[at] > 0]

    liked, disliked = pictures(1), pictures(-1)
    return Contrast(
        likers=liked,
        dislikers=disliked,
        likers_favour=favoured(1),
        dislikers_favour=favoured(-1),
        text=_in_words(favoured(1), favoured(-1), bool(liked or disliked)),
    )


def _centred(values: Floats) -> Floats:
    """The values less each guest's mean, or the more prolific side would favour everything."""
    return np.asarray(values - np.nanmean(values, axis=1, keepdims=True))


def _means_by(values: Floats, subjects: np.ndarray, named: list[Subject]) -> Floats:
    """Each guest's mean value for each subject: (guests, photos) to (guests, subjects)."""
    means = [np.nanmean(values[:, subjects == subject], axis=1) for subject in named]
    return np.reshape(means, (len(named), len(values))).T


def _real_leads(likers: Floats, dislikers: Floats) -> Floats:
    """For each column, the likers' mean less the dislikers', or 0 unless Welch's test finds it."""
    if not likers.shape[1]:
        return np.zeros(0)
    p = welch_p(likers, dislikers)
    fewest = np.minimum(*((~np.isnan(side)).sum(0) for side in (likers, dislikers)))
    # A photo's author does not judge it, so a side of five may have four.
    is_real = (p < _RISK / len(p)) & (fewest >= SMALLEST_GROUP - 1)
    liked, disliked = np.nanmean(likers, axis=0), np.nanmean(dislikers, axis=0)
    # To mind something less than the others do is not to favour it.
    return np.where(is_real & (np.maximum(liked, disliked) > 0), liked - disliked, 0)


def welch_p(first: Floats, second: Floats) -> Floats:
    """The two-sided p-value of Welch's t-test for each column, ignoring NaNs.

    SciPy's version would take the columns one by one.
    """
    sizes = np.array([(~np.isnan(side)).sum(0) for side in (first, second)])
    variances = np.array([np.nanvar(side, axis=0, ddof=1) for side in (first, second)]) / sizes
    freedom = variances.sum(0) ** 2 / (variances**2 / (sizes - 1)).sum(0)
    t = (np.nanmean(first, axis=0) - np.nanmean(second, axis=0)) / np.sqrt(variances.sum(0))
    # With no spread at all, any difference is real.
    return np.asarray(2 * stdtr(np.nan_to_num(freedom, nan=1), -abs(t)))


def _in_words(liked: Subject | None, disliked: Subject | None, photos_differ: bool) -> str:
    sides = {"Guests who liked you": liked, "Guests who did not like you": disliked}
    said = [
        f"{who} are more drawn to photos of {SUBJECT_WORDS[what]} than the others are."
        for who, what in sides.items()
        if what
    ]
    if said:
        return " ".join(said)
    if photos_differ:
        return "Guests who liked you are drawn to different photos than the others are."
    return "We see no clear difference in taste between guests who liked you and the others."
