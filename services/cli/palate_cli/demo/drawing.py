"""Drawn restaurant photos: a subject, in a photographer's light."""

import colorsys
import math
from collections.abc import Callable
from random import Random

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

_SIZE = 960, 720
_FOOD = ["#c8401e", "#e39b2d", "#5d9431", "#8a4a24", "#f1d27a", "#a3243b"]

Pen = ImageDraw.ImageDraw
Colour = tuple[int, ...] | str


def _tint(hue: float, light: float, strength: float = 0.45) -> Colour:
    return tuple(int(255 * part) for part in colorsys.hls_to_rgb(hue, light, strength))


def _disc(pen: Pen, x: float, y: float, radius: float, fill: Colour) -> None:
    pen.circle((x, y), radius, fill)


def _dish(pen: Pen, hue: float, random: Random) -> None:
    for top in range(0, 720, 120):
        pen.rectangle((0, top, 960, top + 116), _tint(0.07, random.uniform(0.34, 0.42), 0.4))
    x, y, size = random.randint(420, 540), random.randint(330, 390), random.randint(250, 320)
    _disc(pen, x + 12, y + 14, size, "#3b2515")
    _disc(pen, x, y, size, _tint(hue, 0.78))
    _disc(pen, x, y, size * 0.86, "#fbf8f1")
    colours = random.sample(_FOOD, 3)
    for _ in range(random.randint(25, 60)):
        angle, reach = random.uniform(0, math.tau), size * 0.55 * random.random() ** 0.5
        spot = x + reach * math.cos(angle), y + reach * math.sin(angle)
        _disc(pen, *spot, random.randint(14, 44), random.choice(colours))
    for side in (x - size - 60, x + size + 44):
        pen.rounded_rectangle((side, y - 190, side + 20, y + 190), 10, "#cfd3d6")


def _drinks(pen: Pen, hue: float, random: Random) -> None:
    for _ in range(24):
        spot = random.randint(0, 960), random.randint(0, 400)
        _disc(pen, *spot, random.randint(14, 46), _tint(hue, random.uniform(0.62, 0.85)))
    pen.rectangle((0, 560, 960, 720), "#4a2f1d")
    count = random.randint(1, 3)
    for at in range(count):
        x, top = 960 * (at + 1) / (count + 1) + random.randint(-30, 30), random.randint(130, 240)
        pen.rectangle((x - 7, top + 180, x + 7, 600), "#e8eef0")
        pen.ellipse((x - 70, 590, x + 70, 620), "#e8eef0")
        pen.pieslice((x - 105, top - 210, x + 105, top + 210), 0, 180, "#e8eef0")
        pen.chord((x - 96, top - 200, x + 96, top + 200), 16, 164, random.choice(_FOOD))


def _room(pen: Pen, hue: float, random: Random) -> None:
    pen.rectangle((0, 450, 960, 720), _tint(0.07, 0.3))
    count = random.randint(2, 4)
    for at in range(count):
        x, y = 960 * (at + 0.5) / count, random.randint(470, 560)
        pen.rectangle((x - 80, 150, x + 80, 380), "#cfe6f2", _tint(hue, 0.25), 10)
        pen.line((x, 0, x, 90), "#222222", 4)
        pen.pieslice((x - 46, 70, x + 46, 160), 180, 360, "#f4c04e")
        pen.rectangle((x - 9, y, x + 9, y + 140), "#23160d")
        pen.ellipse((x - 105, y - 30, x + 105, y + 30), "#faf5ea")
        _disc(pen, x, y - 20, 18, random.choice(_FOOD))


def _front(pen: Pen, hue: float, random: Random) -> None:
    left, right, top = random.randint(40, 170), random.randint(790, 920), random.randint(50, 140)
    pen.rectangle((0, 0, 960, 720), "#a9d3ec")
    pen.rectangle((0, 630, 960, 720), "#8b8b88")
    pen.rectangle((left, top, right, 640), _tint(hue, 0.7, 0.3))
    pen.rectangle((left + 50, 340, 540, 560), "#fbe6a8", "#33261c", 10)
    pen.rectangle((600, 340, right - 60, 640), _tint(hue, 0.25))
    stripe = (right - left) / 12
    for at in range(12):
        box = left + at * stripe, top + 70, left + (at + 1) * stripe, 310
        pen.rounded_rectangle(box, 22, "#fffaf0" if at % 2 else _tint(hue, 0.42, 0.7))


_SCENES: list[Callable[[Pen, float, Random], None]] = [_dish, _drinks, _room, _front]
SUBJECTS = ["food", "drink", "inside", "outside"]
# (brightness, colour, blur)
LIGHTS = [(1.12, 0.75, 0.0), (0.62, 1.0, 1.2), (1.0, 1.55, 0.0)]


def draw_photo(subject: int, light: int, hue: float, random: Random) -> Image.Image:
    image = Image.new("RGB", _SIZE, _tint(hue, 0.55))
    _SCENES[subject](ImageDraw.Draw(image), hue, random)
    brightness, colour, blur = LIGHTS[light]
    image = image.reduce(2).filter(ImageFilter.GaussianBlur(blur))
    image = ImageEnhance.Brightness(image).enhance(brightness * random.uniform(0.93, 1.07))
    return ImageEnhance.Color(image).enhance(colour)
