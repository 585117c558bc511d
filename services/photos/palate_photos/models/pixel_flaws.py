"""The flaws that a photo's pixels prove, by fixed rules that need no training."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_photos.models.labels import FLAWS, SOUND

# Columns of the style block, counted from the end of the features. See vision/style.py.
_STYLE = -54
_GREY_2, _GREY_50, _GREY_98 = _STYLE, _STYLE + 3, _STYLE + 6
_DARKEST_CHANNEL_2 = _STYLE + 14
# These four are logarithms. Edges are the strongest ones, at 128 pixels a side and at 32.
_FINE_EDGES, _COARSE_EDGES = _STYLE + 29, _STYLE + 41
_BORDER_VARIATION, _CLIPPED_SHARE = _STYLE + 50, _STYLE + 52

_FAINTEST_EDGES = np.log(0.02)
_DIMMEST_HIGHLIGHTS = 0.28
_MOST_CLIPPED = np.log(0.37)
# Less clipping proves it where nothing is dark or deeply coloured.
_SOME_CLIPPED, _WASHED_OUT = np.log(0.1), 0.2
_MIDDLE_GREY = 0.5
_PLAIN_BORDER = np.log(0.008)
# A sharp edge is as steep from pixel to pixel at any scale; a blurred one flattens when enlarged.
_LEAST_SHARPNESS = np.log(0.6)
# Edges this steep show that a part is in focus, as in a close-up.
_SHARP_EDGES = np.log(0.3)


def pixel_flaws(features: Floats) -> Ints:
    """Each photo's flaw as an index into `FLAWS`, by fixed rules on its style features."""
    has_plain_border = features[:, _BORDER_VARIATION] < _PLAIN_BORDER
    has_shadows = features[:, _GREY_2] < _MIDDLE_GREY
    is_on_white = has_plain_border & has_shadows  # such as a dish that was cut out
    clipped = features[:, _CLIPPED_SHARE]
    is_bright = features[:, _GREY_50] > _MIDDLE_GREY
    is_washed_out = (clipped > _SOME_CLIPPED) & (features[:, _DARKEST_CHANNEL_2] > _WASHED_OUT)
    sharpness = features[:, _FINE_EDGES] - features[:, _COARSE_EDGES]
    proven = {
        "blank": features[:, _COARSE_EDGES] < _FAINTEST_EDGES,
        "dark": features[:, _GREY_98] < _DIMMEST_HIGHLIGHTS,
        "blown_out": is_bright & ((clipped > _MOST_CLIPPED) | is_washed_out) & ~is_on_white,
        "blurred": (sharpness < _LEAST_SHARPNESS) & (features[:, _FINE_EDGES] < _SHARP_EDGES),
    }
    return np.select(list(proven.values()), [*map(FLAWS.index, proven)], SOUND)
