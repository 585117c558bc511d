"""Spoilt photos for checks, each made in another way than training's own examples."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont


def dark(image, random):
    """Fewer photons, with their shot noise and a warm cast."""
    light = np.asarray(image) * random.uniform(0.06, 0.2) * np.array([1.1, 1, 0.8])
    return Image.fromarray((random.poisson(4 * light) / 4).clip(0, 255).astype(np.uint8))


def blown_out(image, random):
    """Lifted by a constant, or several stops up in gamma."""
    pixels = np.asarray(image) / 255
    lifted = pixels + random.uniform(0.55, 0.7) if random.random() < 0.5 else 1.6 * pixels**0.35
    return Image.fromarray((255 * lifted.clip(0, 1)).astype(np.uint8))


def blurred(image, random):
    """A thumbnail blown up, or a diagonal shake."""
    if random.random() < 0.5:
        small = image.reduce(max(image.size) // random.integers(16, 40))
        return small.resize(image.size, Image.Resampling.BICUBIC)
    steps = range(max(image.size) // random.integers(12, 24))
    shifted = [np.roll(np.asarray(image), (step, step), (0, 1)) for step in steps]
    return Image.fromarray(np.mean(shifted, 0).astype(np.uint8))


def blank(image, random):
    """The photo's own colour with almost no contrast, or a finger over the lens."""
    if random.random() < 0.5:
        return ImageEnhance.Contrast(image).enhance(random.uniform(0, 0.02))
    glow = Image.radial_gradient("L").resize(image.size)
    return Image.merge(
        "RGB", [glow.point(lambda v, s=s: s * (255 - v / 2)) for s in (0.6, 0.15, 0.1)]
    )


def receipt(image, random):
    """A till's bitmap letters and a bar code, in perspective on a wooden table."""
    slip = Image.new("RGBA", (170, 300), "#f3f0e6")
    pen, font = ImageDraw.Draw(slip), ImageFont.load_default_imagefont()
    lines = ["   ** THANK YOU **", f"CHK {random.integers(9999)}  TBL {random.integers(40)}", ""]
    lines += [f"PLU{random.integers(999):03} ITEM{random.uniform(2, 40):>13.2f}" for _ in range(12)]
    pen.multiline_text((10, 10), "\n".join([*lines, f"AMOUNT DUE{99.5:>14.2f}"]), "#333344", font)
    for left in random.integers(25, 145, 45):
        pen.line((left, 262, left, 290), "#222222")
    grain = random.normal(0, 9, (500, 1, 1)) + np.array([120, 80, 45]) * random.uniform(0.5, 1.4)
    table = Image.fromarray(grain.clip(0, 255).astype(np.uint8).repeat(375, 1))
    corners = np.array([-35, -15, -35, 315, 205, 315, 205, -15]) + random.uniform(-18, 18, 8)
    lying = slip.transform(table.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    table.paste(lying, mask=lying)
    return table


SPOILT = {spoil.__name__: spoil for spoil in (dark, blown_out, blurred, blank, receipt)}


def spoilt(kind, content, seed=0):
    """A JPEG of that kind, from the image in `content`."""
    image, saved = Image.open(io.BytesIO(content)).convert("RGB"), io.BytesIO()
    SPOILT[kind](image, np.random.default_rng(seed)).save(saved, "JPEG")
    return saved.getvalue()
