"""Spoilt copies of a photo, as examples of what a tidy set of photos lacks."""

from collections.abc import Callable
from random import Random

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy.ndimage import uniform_filter1d

from palate.arrays import Floats

Spoiler = Callable[[Image.Image, Random], Image.Image]

_WHITE = 255


def darkened(image: Image.Image, random: Random) -> Image.Image:
    """A copy underexposed until its mean level is a few percent of white."""
    pixels = np.asarray(image, np.float32) / _WHITE
    shaped = pixels ** random.uniform(1, 1.8)
    level = random.uniform(0.015, 0.09)
    gain = min(level / (shaped.mean() + 1e-3), 0.3)
    return _with_noise(shaped * gain, random)


def blown_out(image: Image.Image, random: Random) -> Image.Image:
    """A copy overexposed until a third or more of it is white, and at times veiled by glare."""
    pixels = np.asarray(image, np.float32) / _WHITE
    white_point = np.quantile(pixels.mean(2), random.uniform(0.1, 0.6))
    glare = random.choice([0, random.uniform(0.2, 0.75)])
    exposed = pixels / np.clip(white_point, 0.05, 0.4 + glare)
    return _with_noise(glare + (1 - glare) * exposed, random)


def blurred(image: Image.Image, random: Random) -> Image.Image:
    """A copy that is out of focus, or shaken along a line."""
    side = max(image.size)
    if random.random() < 0.6:
        return image.filter(ImageFilter.GaussianBlur(side * random.uniform(0.007, 0.03)))
    length = max(2, int(side * random.uniform(0.04, 0.12)))
    return Image.fromarray(uniform_filter1d(np.asarray(image), length, axis=random.randrange(2)))


def blank(image: Image.Image, random: Random) -> Image.Image:
    """An image of one colour or a faint gradient, like a covered lens, a wall or a placeholder."""
    colour = np.array([random.random() for _ in range(3)])
    shade = random.choice([0, 1, random.random()])
    strength = random.choice([0, random.random()])
    plain = strength * colour + (1 - strength) * shade
    slope = np.linspace(-1, 1, image.height)[:, None, None] * random.choice([0, 0, 0.05, -0.1])
    return _with_noise(np.broadcast_to(plain + slope, (image.height, image.width, 3)), random)


def retouched(image: Image.Image, random: Random) -> Image.Image:
    """A copy changed in the same ways as the spoilt ones, but still a sound photo."""
    if random.random() < 0.3:
        return ImageEnhance.Color(image).enhance(random.uniform(0, 0.5))
    return _with_noise(np.asarray(image, np.float32) / _WHITE * random.uniform(0.7, 1.25), random)


def _with_noise(pixels: Floats, random: Random) -> Image.Image:
    """The pixels as an image, half the time with sensor noise, so that noise signals no flaw."""
    deviation = random.choice([0, random.uniform(0, 0.02)])
    noise = np.random.default_rng(random.getrandbits(32)).standard_normal(pixels.shape, np.float32)
    levels = (pixels.clip(0, 1) + deviation * noise).clip(0, 1) * _WHITE
    return Image.fromarray(levels.round().astype(np.uint8))


SPOILERS: dict[str, Spoiler] = {
    "dark": darkened,
    "blown_out": blown_out,
    "blurred": blurred,
    "blank": blank,
}
