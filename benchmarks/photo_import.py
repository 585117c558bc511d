"""The photo import against a plain batched timm loop, on the Flickr set, with equal threads."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import torch
from PIL import Image

from benchmarks.measuring import QUICK, show, timed
from harness.public_data import FLICKR, flickr_folder, flickr_home
from palate.database.bulk import batched
from palate.home import Home
from palate.reports import interval
from palate.settings import Settings
from palate_photos.evaluation.methods import learned
from palate_photos.evaluation.protocol import evaluate, random_splits
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.storage.dataset import Dataset
from palate_photos.training.tuning import default_settings
from palate_photos.vision.backbones import Pooled
from palate_photos.vision.space import BACKBONES, DEFAULT_BACKBONE

_QUICK_PHOTOS = 200


@torch.inference_mode()
def timm_loop(network, paths):
    """Only decoding and the network: it computes no style and stores nothing."""
    vectors = []
    for batch in batched(paths, 16):
        squares = [Image.open(path).convert("RGB").resize((224, 224)) for path in batch]
        vectors.append(network(torch.tensor(np.stack(squares))).numpy())
    return np.vstack(vectors)


def main():
    flickr_home()
    with tempfile.TemporaryDirectory() as folder:
        # The one-time export of the backbone is not timed, nor is loading timm's.
        shutil.copytree(flickr_folder() / "store/backbones", Path(folder, "store/backbones"))
        home = Home.open(Settings(home=folder, database_url=None, store_url=None, device="cpu"))
        rows = pl.read_csv(FLICKR).sort("user_id")[: _QUICK_PHOTOS if QUICK else None]
        listing = Path(folder, "photos.csv")
        rows.with_columns(path=f"{FLICKR.parent}/" + pl.col("path")).write_csv(listing)
        _, ours = timed(lambda: import_photos(home, listing, PhotoOptions()))
        data = Dataset.read(home.database)
    torch.set_num_threads(home.settings.threads)
    paths = dict(pl.read_csv(FLICKR).select("photo_id", "path").iter_rows())
    network = Pooled(BACKBONES[DEFAULT_BACKBONE])
    deep, theirs = timed(
        lambda: timm_loop(network, [FLICKR.parent / paths[p.photo_id] for p in data.rows])
    )

    exact = replace(data.photos, features=np.hstack([deep, data.photos.only("style").features]))
    methods = {
        "timm": lambda split, s: learned.taste(replace(split, photos=exact), s),
        "ours": learned.taste,
    }
    outcome = evaluate(
        list(random_splits(data.photos, 5, 0)), methods, default_settings(len(deep), "cpu", 0)
    )
    show(
        f"Importing {len(deep):,} photos on {home.settings.threads} threads",
        ["Path", "Photos a second", "Ratio", "taste's AUC"],
        *(
            [
                name,
                f"{len(deep) / seconds:.1f}",
                f"{theirs / seconds:.2f}",
                f"{outcome.estimate(name)['mean']:.4f}",
            ]
            for name, seconds in (("timm", theirs), ("ours", ours))
        ),
        note=f"Ours minus timm's: {interval(outcome.estimate('ours', against='timm'), '+.4f')}",
    )


if __name__ == "__main__":
    main()
