"""Drawn receipts, screenshots and menus, as examples for photos that hold few or none."""

from functools import cache
from random import Random

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

_WORDS = (
    "soup salad chicken rice noodles burger fries steak salmon coffee tea beer wine water cake "
    "grilled house fresh spicy large small with sauce cheese table order guest server card"
)
_TOTALS = ("subtotal", "tax", "tip", "total")
_PAGE_WIDTH = 360
_MARGIN = 20

Colour = tuple[int, int, int]


def receipt(backdrop: Image.Image, random: Random) -> Image.Image:
    paper, ink = _grey(random, 205, 255), _grey(random, 0, 100)
    page = Image.new("RGB", (_PAGE_WIDTH, random.randint(420, 760)), paper)
    pen, size = ImageDraw.Draw(page), random.randint(11, 24)
    pen.text((_PAGE_WIDTH / 2, 30), _phrase(random).upper(), ink, _font(size + 4), "mm")
    tops = range(70, page.height - 50, int(size * random.uniform(1.2, 2)))
    names = [f"{random.randint(1, 4)} {_phrase(random)}" for _ in tops[len(_TOTALS) :]]
    case = random.choice([str.upper, str.title])
    for top, name in zip(tops, [*names, *_TOTALS], strict=False):
        if random.random() < 0.12:
            pen.text((_MARGIN, top), random.choice("-=*") * 60, ink, _font(size))
        else:
            _priced_line(pen, top, case(name), size, ink, random)
    return _photographed(page, backdrop, random)


def menu(backdrop: Image.Image, random: Random) -> Image.Image:
    paper, ink = (245, random.randint(215, 245), random.randint(170, 230)), _colour(random, 0, 110)
    if random.random() < 0.4:
        paper, ink = _colour(random, 10, 60), _colour(random, 200, 255)
    page = Image.new("RGB", (_PAGE_WIDTH, random.randint(400, 520)), paper)
    pen, size = ImageDraw.Draw(page), random.randint(13, 20)
    pen.rectangle((8, 8, page.width - 8, page.height - 8), outline=ink, width=2)
    pen.text((_PAGE_WIDTH / 2, 44), "MENU", ink, _font(2 * size), "mm")
    for top in range(85, page.height - 50, 3 * size):
        _priced_line(pen, top, _phrase(random).title(), size, ink, random)
        pen.text((_MARGIN, top + size * 1.2), _phrase(random, 6), ink, _font(size * 2 // 3))
    return _photographed(page, backdrop, random)


def screenshot(backdrop: Image.Image, random: Random) -> Image.Image:
    """Draw a fake screenshot: a bar, then rows of text with buttons or thumbnails."""
    paper, ink = _grey(random, 238, 255), _grey(random, 0, 70)
    if random.random() < 0.25:
        paper, ink = ink, paper
    screen = Image.new("RGB", random.choice([(360, 720), (360, 640), (720, 450)]), paper)
    pen, size, accent = ImageDraw.Draw(screen), random.randint(12, 18), _colour(random, 20, 230)
    pen.rectangle((0, 0, screen.width, 70), accent)
    pen.text((_MARGIN, 6), f"{random.randint(1, 12)}:{random.randint(10, 59)}", paper, _font(12))
    pen.text((_MARGIN, 34), _phrase(random).title(), paper, _font(22))
    for top in range(90, screen.height - 60, random.randint(60, 90)):
        left = random.choice([_MARGIN, 4 * _MARGIN])
        if left > _MARGIN:
            screen.paste(ImageOps.fit(backdrop, (48, 48)), (_MARGIN, top))
        elif random.random() < 0.4:
            pen.rounded_rectangle((10, top - 6, screen.width - 60, top + 46), 12, accent)
        pen.multiline_text(
            (left, top), f"{_phrase(random)}\n{_phrase(random, 6)}", ink, _font(size)
        )
    return screen


def _priced_line(
    pen: ImageDraw.ImageDraw, top: int, name: str, size: int, ink: Colour, random: Random
) -> None:
    pen.text((_MARGIN, top), name, ink, _font(size))
    pen.text((_PAGE_WIDTH - _MARGIN, top), f"{random.uniform(1, 60):.2f}", ink, _font(size), "ra")


def _photographed(page: Image.Image, backdrop: Image.Image, random: Random) -> Image.Image:
    """The page as if scanned, or lying askew on a table or over a photo, in uneven light."""
    if random.random() < 0.15:
        return page
    size = int(page.width * random.uniform(1.1, 2.6)), int(page.height * random.uniform(0.9, 1.4))
    scene = Image.new("RGB", size, _colour(random, 20, 170))
    if random.random() < 0.75:
        blur = random.choice([0, 0, random.uniform(0, 12)])
        scene = ImageOps.fit(backdrop, size).filter(ImageFilter.BoxBlur(blur))
    turned = page.convert("RGBA").rotate(random.gauss(0, 7), Image.Resampling.BILINEAR, True)
    scene.paste(turned, ((size[0] - turned.width) // 2, (size[1] - turned.height) // 2), turned)
    depth = random.uniform(0, 0.6)
    shadow = Image.linear_gradient("L").rotate(90 * random.randrange(4)).resize(size)
    scene.paste((50, 30, 10), mask=shadow.point(lambda level: level * depth))
    return scene.filter(ImageFilter.BoxBlur(random.uniform(0, 1)))


def _phrase(random: Random, most: int = 3) -> str:
    return " ".join(random.sample(_WORDS.split(), random.randint(most // 2, most)))


def _grey(random: Random, low: int, high: int) -> Colour:
    level = random.randint(low, high)
    return level, level, level


def _colour(random: Random, low: int, high: int) -> Colour:
    return random.randint(low, high), random.randint(low, high), random.randint(low, high)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
