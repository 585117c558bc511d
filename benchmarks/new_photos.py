"""Real restaurant photos, uploaded to sites whose label heads have seen few or none like them."""

import shutil
import sys
from functools import cache

import numpy as np
import polars as pl
import torch
from PIL import Image, ImageDraw

from benchmarks.measuring import show
from harness.installation import Installation
from harness.public_data import RESTAURANT_PHOTOS, WORK, flickr_folder, flickr_home
from harness.spoilt import SPOILT, spoilt
from palate_photos.models.labeller import CLASS_LOGITS, SUBJECT_CLASSES
from palate_photos.vision.images import decode
from palate_photos.vision.prompts import opinions_of
from palate_photos.vision.siglip import load_scorer
from palate_photos.vision.teacher import TEACHER_SIDE

FOLDER = WORK / "new-photos"
SMALL_SITE, ALBUMS, USERS = 30, 4, 30
SHEET_COLUMNS, SHEET_SIDE = 10, 150
# As `palate demo` sets it.
DRAWINGS_TAUGHT = 80


def real_photos():
    paths = sorted(RESTAURANT_PHOTOS.iterdir())
    return [paths[at] for at in np.random.default_rng(0).permutation(len(paths))]


@cache
def teachers_subjects():
    """By SigLIP's own weights in float32, and not by the int8 graph that Palate runs."""
    scorer, subjects = load_scorer(None), {}
    for path in real_photos():
        square = decode(path.read_bytes()).resize((TEACHER_SIDE,) * 2, Image.Resampling.BICUBIC)
        with torch.inference_mode():
            opinion = opinions_of(scorer(torch.tensor(np.asarray(square))[None]).numpy())[0]
        subjects[path] = SUBJECT_CLASSES[opinion[CLASS_LOGITS].argmax()]
    return subjects


def empty_site(name, **settings):
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    installation = Installation(FOLDER / name, **{"teacher_photos": None} | settings)
    for other in list(FOLDER.glob("*/home/store/backbones"))[:1]:  # exporting them again is slow
        shutil.copytree(other, FOLDER / name / "home/store/backbones", dirs_exist_ok=True)
    return installation


def demo():
    installation = empty_site("demo", teacher_photos=DRAWINGS_TAUGHT)
    installation.run("generate", "town")
    installation.run("photos", "import", "town/photos.csv")
    return installation, real_photos()


def small():
    installation, paths = empty_site("small"), real_photos()
    rows = [(at % 10, f"old {at % 3}", str(path)) for at, path in enumerate(paths[:SMALL_SITE])]
    table = pl.DataFrame(rows, ["user_id", "item_id", "path"], orient="row")
    installation.run("photos", "import", installation.write("photos.csv", table.write_csv()))
    return installation, paths[SMALL_SITE:]


def flowers():
    flickr_home().database.engine.dispose()
    installation = empty_site("flowers")
    shutil.copytree(flickr_folder(), FOLDER / "flowers/home", dirs_exist_ok=True)
    return installation, real_photos()


def measure(site):
    """The photos are dealt into new albums, each of which also gets one of every spoilt kind."""
    installation, paths = site()
    installation.run("photos", "train", "--force", threads=None)
    photos = installation.serve("photos", access_log=False)
    for at, path in enumerate(paths):
        content, album = path.read_bytes(), f"new {at % ALBUMS}"
        photos.upload(f"guest {at % USERS}", album, content, photo_id=path.name).raise_for_status()
        if at < ALBUMS * len(SPOILT):
            kind = list(SPOILT)[at // ALBUMS]
            photos.upload(f"guest {at}", album, spoilt(kind, content, at), photo_id=f"spoilt {at}")
    albums = [f"new {album}" for album in range(ALBUMS)]
    labels = {photo["photo_id"]: photo for album in albums for photo in photos.album(album)}
    asked = ({"user_id": f"guest {user}", "item_ids": albums} for user in range(USERS))
    answers = [photos.ask("POST", "/v1/explanations", **body) for body in asked]
    shown = [item["photo"]["photo_id"] for answer in answers for item in answer["items"]]
    installation.close()

    contact_sheet(paths, labels).save(FOLDER / f"{site.__name__}.png")
    real = [(labels[path.name], teachers_subjects()[path]) for path in paths]
    shares = [
        [bool(photo["flaw"]) or photo["subject"] == "menu" for photo, _ in real],
        [photo["subject"] == subject for photo, subject in real],
        [photo["subject"] == subject for photo, subject in real if subject == "people"],
        [bool(photo["flaw"]) for name, photo in labels.items() if name.startswith("spoilt")],
        [name.startswith("spoilt") for name in shown],
    ]
    return [site.__name__, *(f"{sum(own)} of {len(own)}" for own in shares)]


def contact_sheet(paths, labels):
    """The photos by subject and appeal, each under its labels."""
    rows = -(-len(paths) // SHEET_COLUMNS)
    sheet = Image.new("RGB", (SHEET_COLUMNS * SHEET_SIDE, rows * SHEET_SIDE), "grey")
    pen = ImageDraw.Draw(sheet)
    named = [(labels[path.name], path) for path in paths]
    named.sort(key=lambda pair: (pair[0]["subject"] or "", -(pair[0]["appeal"] or 0)))
    for at, (photo, path) in enumerate(named):
        row, column = divmod(at, SHEET_COLUMNS)
        corner = column * SHEET_SIDE, row * SHEET_SIDE
        sheet.paste(decode(path.read_bytes(), SHEET_SIDE - 2), corner)
        words = f"{photo['subject']} {photo['appeal'] or 0:.2f} {photo['flaw'] or ''}"
        pen.text(corner, words, "yellow", font_size=14, stroke_width=2, stroke_fill="black")
    return sheet


if __name__ == "__main__":
    sites = {site.__name__: site for site in (small, demo, flowers)}
    headers = [
        "Site",
        "Called spoilt or a menu",
        "The teacher's subject",
        "Portraits found",
        "Spoilt ones found",
        "Spoilt explanations",
    ]
    rows = [measure(sites[name]) for name in sys.argv[1:] or sites]
    show("New restaurant photos", headers, *rows, note=f"Contact sheets are in {FOLDER}")
