"""An owner's words for groups, subjects, flaws and shares."""

from palate.answers.photos import Flaw, Subject
from palate_photos.models.labels import Labels

GROUP_LABELS = {
    "everyone": "Everyone in town",
    "photographers": "Your photographers",
    "likers": "Guests who liked you",
    "dislikers": "Guests who did not",
}
SUBJECT_WORDS: dict[Subject, str] = {
    "food": "food",
    "drink": "drinks",
    "inside": "interiors",
    "outside": "exteriors",
    "menu": "menus",
    "people": "people",
    "other": "other things",
}
FLAW_WORDS: dict[Flaw, str] = {
    "dark": "too dark",
    "blown_out": "overexposed",
    "blurred": "blurred",
    "blank": "blank",
    "document": "receipt or screenshot",
}

_SHOWS: dict[Subject, str] = {
    "food": "This looks like food.",
    "drink": "This looks like a drink.",
    "inside": "This looks like your interior.",
    "outside": "This looks like the outside of a restaurant.",
    "menu": "This looks like a menu, which we show only to diners who ask for one.",
    "people": "This looks like a photo of people, which we would not choose to show diners.",
    "other": "We cannot tell what this shows: it is unlike the restaurant photos that we know.",
}
_FLAWS: dict[Flaw, str] = {
    "dark": "It is too dark, so diners would not be shown it. Try again with more light.",
    "blown_out": "It is overexposed, so diners would not be shown it. Try again with less light.",
    "blurred": "It is blurred, so diners would not be shown it. Hold still, and focus again.",
    "blank": "It looks blank or too dark to make out, so diners would not be shown it.",
    "document": "It looks like a receipt or a screenshot, so diners would not be shown it.",
}
_OUTDONE = "Most of your photos would do better, so we would not choose this one for diners."
_FRACTIONS = {
    0.95: "Nearly all",
    3 / 4: "Three quarters",
    2 / 3: "Two thirds",
    1 / 2: "Half",
    2 / 5: "Two fifths",
    1 / 3: "A third",
    1 / 4: "A quarter",
    1 / 5: "A fifth",
    1 / 7: "A seventh",
    1 / 10: "A tenth",
}


def audience_name(subject: Subject) -> str:
    return f"audience-{subject}"


def group_label(group: str) -> str:
    for subject, words in SUBJECT_WORDS.items():
        if group == audience_name(subject):
            return f"Drawn to {words}"
    return GROUP_LABELS.get(group) or group.replace("-", " ").title()


def fraction(share: float) -> str:
    return _FRACTIONS[min(_FRACTIONS, key=lambda known: abs(known - share))]


def describe(labels: Labels, is_outdone: bool) -> str:
    """Tell an owner what a photo shows, and any reason that diners would not see it.

    `is_outdone` is for a sound photo that is not shown because the item has better ones.
    """
    is_unclear = labels.flaw and labels.subject in ("other", "menu", "people")
    shows = _SHOWS[labels.subject] if labels.subject and not is_unclear else None
    why_not = _FLAWS[labels.flaw] if labels.flaw else _OUTDONE if is_outdone else None
    return " ".join(filter(None, [shows, why_not]))
