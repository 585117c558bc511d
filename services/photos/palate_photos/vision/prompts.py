"""What the teacher is asked about each photo. Its scores have a column for each of `PROMPTS`."""

import hashlib

import numpy as np

from palate.arrays import Floats

# In lower case with no punctuation, which is how SigLIP saw text in training.
SUBJECT_PROMPTS = {
    "food": ("a photo of food on a plate", "a photo of a dessert", "a photo of food"),
    "drink": ("a photo of a drink",),
    "inside": ("a photo of the inside of a restaurant",),
    "outside": ("a photo of the outside of a restaurant",),
    "menu": ("a photo of a menu",),
    "people": (
        "a photo of people",
        "a selfie",
        "a portrait of a person eating",
        "a portrait of a person with a drink",
        "a couple posing for a photo in a restaurant",
        "friends posing for a photo at a table",
        # Without these, a photo of people goes to whatever food is in it.
        "people sharing a meal",
        "people cutting a cake",
        "a person blowing out candles",
        "people posing with food",
        "two women",
        "a man at a table",
        "a woman at a table",
        "chefs in a kitchen",
    ),
    "other": ("a photo of flowers", "a photo of an animal", "a photo of a landscape"),
    "document": (
        "a photo of a receipt",
        "a restaurant bill with a total",
        "a screenshot",
        "a screenshot of a social media post",
        "a screenshot of an instagram post",
    ),
}

# Appeal is the sum of each pair's first score less its second.
APPEAL_PROMPTS = (
    (
        "a high quality appetizing professional food photo",
        "a low quality blurry dark amateur food photo",
    ),
    ("a good photo", "a bad photo"),
    ("a beautiful well lit photo", "an ugly poorly lit photo"),
)

PROMPTS = [prompt for group in (*SUBJECT_PROMPTS.values(), *APPEAL_PROMPTS) for prompt in group]
# Cached scores of other prompts are not used.
PROMPTS_HASH = hashlib.sha256("|".join(PROMPTS).encode()).hexdigest()[:16]


def opinions_of(scores: Floats) -> Floats:
    """Reduce the teacher's scores to the logit of each subject's best prompt, then the appeal.

    The result is (photos, subjects + 1).
    """

    def of(prompts: tuple[str, ...]) -> Floats:
        return scores[:, [PROMPTS.index(text) for text in prompts]]

    subjects = [of(prompts).max(1) for prompts in SUBJECT_PROMPTS.values()]
    good, bad = zip(*APPEAL_PROMPTS, strict=True)
    return np.column_stack([*subjects, (of(good) - of(bad)).sum(1)])
