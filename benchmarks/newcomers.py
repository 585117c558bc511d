"""Users left out of training and then sent over HTTP, against a full retrain."""

import shutil

import numpy as np
import polars as pl

from benchmarks.measuring import show
from benchmarks.sites import fresh
from harness.public_data import FLICKR, WORK, data_set, flickr_folder, flickr_home
from palate.ndcg import TOP, ndcg_of_hits
from palate_criteria.storage.ratings import Rating, put_ratings
from palate_criteria.storage.schema import record_schema
from palate_photos.storage.dataset import Dataset
from palate_photos.storage.photos import delete_photos


def retrain(installation, server, service):
    server.await_version(installation.run(service, "train", "--force").stdout.split()[1])


def criteria(name):
    """A fifth of the users are left out; a fifth of their ratings are the test."""
    data, installation = data_set(name), fresh(WORK / "newcomers")
    ratings, schema = data.feedback.ratings, data.schema
    absent = (np.random.default_rng(0).random(ratings.user_count) < 0.2)[ratings.users]
    held = absent & (ratings.folds(5, 0) == 0)

    def rows(chosen):
        part = ratings.take(chosen)
        scores = schema.scale.from_unit(part.values).round(3)
        for user, item, values in zip(part.users, part.items, scores, strict=True):
            yield data.user_ids[user], data.item_ids[item], values

    with installation.home.database.write("criteria") as write:
        record_schema(write, schema)
        put_ratings(write, (Rating(u, i, v.tobytes(), None) for u, i, v in rows(~absent)))
    installation.run("criteria", "train")
    server, likes = installation.spawn("criteria"), {}
    sent = [
        {
            "user_id": u,
            "item_id": i,
            "overall": v[0].item(),
            "criteria": dict(zip(schema.criteria, v[1:].tolist(), strict=True)),
        }
        for u, i, v in rows(absent & ~held)
    ]
    server.ask("PUT", "/v1/ratings", ratings=sent)
    for user_id, item_id, _ in rows(held & ratings.liked):
        likes.setdefault(user_id, set()).add(item_id)

    def ndcg():
        hits = np.zeros((len(likes), TOP), bool)
        for row, (user_id, own) in zip(hits, likes.items(), strict=True):
            listed = server.recommended(user_id, limit=TOP)
            row[: len(listed)] = [item_id in own for item_id in listed]
        return ndcg_of_hits(hits, np.array([len(own) for own in likes.values()])).mean()

    live = ndcg()
    retrain(installation, server, "criteria")
    found = f"{name}, NDCG@10", len(likes), live, ndcg()
    installation.close()
    return found


def photos():
    """A third of the users are left out. Test photos are uploaded after training, as nobody's."""
    data, installation = Dataset.read(flickr_home().database), fresh(WORK / "newcomers")
    shutil.copytree(flickr_folder(), installation.folder / "home")
    train, test = data.photos.hold_out(np.arange(len(data.photos)), 0)
    absent = np.isin(data.photos.users, np.unique(data.photos.users[test])[::3])
    sent, tested = ([data.rows[row] for row in rows[absent[rows]]] for rows in (train, test))
    with installation.home.database.write("photos") as write:
        delete_photos(write, "user", sorted({photo.user_id for photo in tested}))
    installation.run("photos", "train")
    server = installation.spawn("photos")
    paths = dict(pl.read_csv(FLICKR).select("photo_id", "path").iter_rows())
    authors = {photo.photo_id: photo.user_id for photo in data.rows}

    def upload(photo, user_id):
        content = (FLICKR.parent / paths[photo.photo_id]).read_bytes()
        server.upload(user_id, photo.item_id, content, photo_id=photo.photo_id).raise_for_status()

    def auc():
        for photo in tested:
            upload(photo, "nobody")
        shares, hidden = [], {photo.photo_id for photo in tested}
        for photo in tested:
            ranked = server.album(photo.item_id, photo.user_id, method="taste")
            chances = {entry["photo_id"]: entry["probability"] for entry in ranked}
            rivals = [
                c
                for key, c in chances.items()
                if key not in hidden and authors[key] != photo.user_id
            ]
            shares.append(np.mean(np.array(rivals) < chances[photo.photo_id]))
        server.ask("DELETE", "/v1/users", user_id="nobody")
        return np.mean(shares)

    for photo in sent:
        upload(photo, photo.user_id)
    live = auc()
    retrain(installation, server, "photos")
    found = "Flickr, taste's AUC", len(tested), live, auc()
    installation.close()
    return found


if __name__ == "__main__":
    results = [criteria("OpenTable"), criteria("Yahoo"), photos()]
    show(
        "Newcomers",
        ["Data", "Cases", "Folded in", "Retrained", "Share"],
        *(
            [name, n, f"{live:.4f}", f"{full:.4f}", f"{live / full:.1%}"]
            for name, n, live, full in results
        ),
    )
