"""Photos fit to show: spoilt ones among real restaurant photos, and the cover."""

import shutil
import sys
from collections import Counter

import numpy as np
import polars as pl

from benchmarks.measuring import show
from harness.installation import Installation
from harness.public_data import RESTAURANT_PHOTOS, WORK, flickr_folder, flickr_home
from harness.spoilt import SPOILT, spoilt
from palate_photos.serving.fitness import FIT_TO_SHOW
from palate_photos.serving.index import photos_replica
from palate_photos.training import publish

ALBUMS, USERS, ALBUM_SIZE = 4, 30, 30
FOLDER = WORK / "restaurants"


def restaurants():
    """Albums of 25 real photos and one of each spoilt kind, with authors dealt at random."""
    installation = Installation(FOLDER, teacher_photos=None)
    if (FOLDER / "photos.csv").exists():
        return installation
    flickr_home()
    shutil.copytree(flickr_folder() / "store/backbones", FOLDER / "home/store/backbones")
    paths, random = sorted(RESTAURANT_PHOTOS.iterdir()), np.random.default_rng(0)
    rows = [(f"real {at}", at % ALBUMS, str(path)) for at, path in enumerate(paths)]
    for album in range(ALBUMS):
        for kind in SPOILT:
            path = FOLDER / f"{kind}-{album}.jpg"
            path.write_bytes(spoilt(kind, paths[random.integers(len(paths))].read_bytes(), album))
            rows.append((f"{kind} {album}", album, str(path)))
    table = pl.DataFrame(rows, ["photo_id", "item_id", "path"], orient="row")
    table.with_columns(user_id=random.integers(USERS, size=len(rows))).write_csv(
        FOLDER / "photos.csv"
    )
    installation.run("photos", "import", FOLDER / "photos.csv")
    return installation


def spoilt_photos():
    installation = restaurants()
    publish.train(installation.home, publish.TrainOptions(), force=True)
    photos, albums = installation.serve("photos", access_log=False), list(range(ALBUMS))

    def spoilt_share(user_ids, **fields):
        asked = ({"user_id": user_id, "item_ids": albums} | fields for user_id in user_ids)
        answers = (photos.ask("POST", "/v1/explanations", **body) for body in asked)
        ids = [item["photo"]["photo_id"] for answer in answers for item in answer["items"]]
        return f"{np.mean([not name.startswith('real') for name in ids]):.2%}"

    every = [photo for album in albums for photo in photos.album(album)]
    real = [photo for photo in every if photo["photo_id"].startswith("real")]
    usual = [p for p in real if p["subject"] in ("food", "drink", "inside", "outside")]
    found = Counter(p["photo_id"].split()[0] for p in every if p["flaw"] or p["subject"] == "menu")
    show(
        "Spoilt photos",
        ["", "Share"],
        ["Of the plain argmax", spoilt_share(range(USERS), skip_unfit=False)],
        ["Of default explanations", spoilt_share(range(USERS))],
        ["Of covers", spoilt_share([None], method="cover")],
        *([f"Found: {kind}", f"{found[kind]} of {ALBUMS}"] for kind in SPOILT),
        ["Untouched ones called spoilt", f"{np.mean([bool(p['flaw']) for p in usual]):.1%}"],
    )
    installation.close()


def cover():
    """Random albums of one kind of flower, and random halves of the users."""
    home, random = flickr_home(), np.random.default_rng(0)
    publish.train(home, publish.TrainOptions(), force=True)
    index = photos_replica(home).snapshot()
    taste, trials = index.towers.models["taste"], []
    user_ids, everyone = np.array(list(index.user_rows)), np.arange(len(index.user_rows))
    for album in list(index.albums.values()) * 100:
        drawn = [album.photos[at] for at in random.choice(album.every, ALBUM_SIZE, replace=False)]
        fit = FIT_TO_SHOW.narrow(np.arange(ALBUM_SIZE), [photo.labels for photo in drawn])
        vectors = taste.photos.take(np.array([photo.row for photo in drawn]))
        appeal = np.array([photo.labels.appeal for photo in drawn])
        halves = [
            taste.phi(half, vectors) for half in np.array_split(random.permutation(everyone), 2)
        ]
        first, second, whole = (fit[(phi * appeal)[fit].argmax()] for phi in (*halves, sum(halves)))
        own = user_ids[:, None] == np.array([photo.user_id for photo in drawn])
        logits = np.where(own, -np.inf, taste.users.published @ vectors.T)
        personal = (fit[logits[:, fit].argmax(1)] != whole).mean()
        by_appeal = whole == fit[appeal[fit].argmax()]
        trials.append(
            [halves[0].argmax() == halves[1].argmax(), first == second, by_appeal, personal]
        )
    names = [
        "Halves agree, by φ alone",
        "Halves agree on the cover",
        "The cover is the most appealing",
        "Users whose photo is not the cover",
    ]
    shares = (f"{share:.0%}" for share in np.mean(trials, 0))
    show(f"{len(trials)} Flickr albums", ["", "Share"], *zip(names, shares, strict=True))
    print(Counter(photo.labels[::2] for photo in index.photos.values()).most_common())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spoilt_photos, cover)}
    for name in sys.argv[1:] or parts:
        parts[name]()
