"""Photographic style from pixels alone: tone, sharpness, vignette and framing."""

import numpy as np
from PIL import Image

from palate.arrays import Floats

STYLE_SIZE = 54

# One small, fixed size, so that sharpness does not reveal the source's resolution.
_SIDE = 128
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_RADIUS = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, _SIDE)] * 2))


def style_of(image: Image.Image) -> Floats:
    """The style features of an RGB image, (STYLE_SIZE,)."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    pixels = np.asarray(small, np.float32) / 255
    brightest, darkest, grey = pixels.max(2), pixels.min(2), pixels @ _LUMA
    saturation = (brightest - darkest) / (brightest + 0.02)
    tone = [_percentiles(plane, 2, 10, 25, 50, 75, 90, 98) for plane in (grey, saturation, darkest)]
    parts = [
        *tone,
        _percentiles(brightest, 50, 90, 98),
        *_edges(grey),
        _composition(grey, saturation),
        _framing(grey, brightest),
    ]
    return np.concatenate(parts).astype(np.float32)


def _percentiles(plane: Floats, *percents: float) -> Floats:
    return np.sort(plane, axis=None)[[int(p / 100 * (plane.size - 1)) for p in percents]]


def _edges(grey: Floats) -> list[Floats]:
    """Edge strength at three scales."""
    scales = []
    for _ in range(3):
        strength = np.hypot(np.diff(grey, axis=0)[:, 1:], np.diff(grey, axis=1)[1:])
        scales.append(np.log(_percentiles(strength, 10, 30, 50, 75, 95, 99.5) + 0.002))
        grey = grey.reshape(len(grey) // 2, 2, -1, 2).mean((1, 3))
    return scales


def _composition(grey: Floats, saturation: Floats) -> Floats:
    """Features that compare the centre and corners with the whole, and the top with the bottom."""
    down, across = np.gradient(grey)
    detail = np.log(np.hypot(down, across) + 0.003)
    rings = [
        plane[ring].mean() - plane.mean()
        for plane in (grey, saturation, detail)
        for ring in (_RADIUS < 0.45, _RADIUS > 1.15)
    ]
    quarter = _SIDE // 4
    tilt = [plane[:quarter].mean() - plane[-quarter:].mean() for plane in (grey, detail)]
    return np.array(rings + tilt)


def _framing(grey: Floats, brightest: Floats) -> Floats:
    """Features that measure a drawn border, blown highlights and crushed shadows."""
    sides = [grey, grey[::-1], grey.T, grey.T[::-1]]
    evenness = np.median([side[0].std() for side in sides])
    step = abs(np.median([(side[0] - side[5]).mean() for side in sides]))
    shares = [evenness, step, (brightest > 0.98).mean(), (grey < 0.03).mean()]
    return np.asarray(np.log(np.array(shares) + 0.005))
