import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import httpx
import numpy as np
import pytest
from PIL import Image

from harness.data import drawing, encoded, stored_photos
from palate.database.connection import Lock
from palate.registry.releases import Releases
from palate.registry.store import Store, image_key
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.ingest.uploads import UploadProcessor
from palate_photos.serving.links import Signer
from palate_photos.storage.contents import sweep
from palate_photos.storage.dataset import Dataset
from palate_photos.vision.runtime import Session


@pytest.fixture
def served(install, backend):
    installation = install(backend, with_town=True)
    rows = list(stored_photos(installation).values())
    items = [photo.item_id for photo in rows]
    return installation, installation.serve("photos"), rows, max(sorted(items), key=items.count)


def scores(photos, user_id, photo_ids, **fields):
    pairs = [{"user_id": user_id, "photo_id": photo_id} for photo_id in photo_ids]
    return photos.ask("POST", "/v1/scores", pairs=pairs, **fields)["probabilities"]


def explain(photos, user_id, item_id, **fields):
    """The plain argmax."""
    fields = {"skip_unfit": False, "skip_low_rated": False} | fields
    answer = photos.ask("POST", "/v1/explanations", user_id=user_id, item_ids=[item_id], **fields)
    return answer | answer["items"][0]


def group(photos, item_id, **fields):
    return photos.ask("POST", "/v1/group-rankings", item_id=item_id, limit=1000, **fields)


def test_served_elvis_equals_the_whole_published_network(served):
    installation, photos, *_ = served
    data = Dataset.read(installation.home.database)
    plain = Session(
        Releases(installation.home.store, "photos").load(photos.version()).graphs["elvis-plain"]
    )
    expected = plain(users=np.full(len(data.rows), 3), features=data.photos.features)[:, 0]
    found = scores(photos, data.user_ids[3], [p.photo_id for p in data.rows], method="elvis")
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", ["taste", "elvis"])
def test_rankings_explanations_and_phi_follow_from_the_scores(served, method):
    _, photos, rows, item_id = served
    ids = sorted(photo.photo_id for photo in rows if photo.item_id == item_id)
    users = sorted({photo.user_id for photo in rows})
    table = np.array([scores(photos, user_id, ids, method=method) for user_id in users])
    for user_id, own in zip(users[:10], table, strict=False):
        ranked = [photo["photo_id"] for photo in photos.album(item_id, user_id, method=method)]
        assert ranked == [ids[at] for at in np.argsort(-own, kind="stable")]
        assert explain(photos, user_id, item_id, method=method)["photo"]["photo_id"] == ranked[0]

    own = [photo for photo in rows if photo.item_id == item_id]
    for name, members in {
        "everyone": users,
        "photographers": [photo.user_id for photo in own],
        "likers": [photo.user_id for photo in own if photo.rating >= 4],
        "dislikers": [photo.user_id for photo in own if photo.rating < 4],
    }.items():
        answer = group(photos, item_id, group=name, method=method)
        sums = dict(zip(ids, table[np.isin(users, members)].sum(0), strict=True))
        assert answer["group_size"] == len(members)
        assert {p["photo_id"]: p["phi"] for p in answer["photos"]} == pytest.approx(sums, rel=1e-4)
        listed = group(photos, item_id, user_ids=[*members, *members, "nobody"], method=method)
        assert listed == answer | {"unknown_users": ["nobody"]}


def test_unknown_users_items_and_photos(served):
    _, photos, _, item_id = served
    answer, best = (
        explain(photos, "nobody", item_id),
        group(photos, item_id, group="likers")["photos"][0],
    )
    assert (answer["basis"], answer["photo"]["probability"]) == ("fallback", best["mean"])
    assert scores(photos, "nobody", [best["photo_id"]]) == [best["mean"]]
    answer = explain(photos, "diner-1", "nowhere")
    assert (answer["photo"], answer["unknown_items"]) == (None, ["nowhere"])
    assert group(photos, item_id, user_ids=[])["photos"] == []
    assert photos.get("/v1/rankings?user_id=a&item_id=nowhere").status_code == 404
    assert (
        photos.post("/v1/scores", json={"pairs": [{"user_id": 1, "photo_id": 1}]}).status_code
        == 404
    )


def test_links_need_no_key_but_an_untouched_signature(served):
    installation, photos, _, item_id = served
    first, second = (httpx.URL(photo["url"]) for photo in photos.album(item_id)[:2])
    response = httpx.get(first)
    assert Image.open(io.BytesIO(response.content)).format == "JPEG"
    assert httpx.get(first, headers={"If-None-Match": response.headers["etag"]}).status_code == 304
    with installation.home.database.read() as connection:
        old = Signer(connection, 1).sign(first.params["photo_id"], 5)
    for change in (
        {"expires": 2**35},
        {"signature": "0" * 32, "item_id": ""},
        {"photo_id": second.params["photo_id"]},
        {"expires": 5, "signature": old},
    ):
        assert httpx.get(first.copy_merge_params(change)).status_code == 403


def test_a_first_upload_personalises_at_once_and_a_deletion_undoes_it(served):
    installation, photos, _, item_id = served
    before, chosen = group(photos, item_id, group="everyone"), {}
    for subject in (0, 3):
        user_id, content = f"new {subject}", drawing(subject, subject)
        first, again = (photos.upload(user_id, "place-1", content, credit="Me") for _ in range(2))
        assert (first.status_code, first.json()) == (201, again.json())
        answer = explain(photos, user_id, item_id, method="elvis")
        assert (answer["basis"], answer["method"]) == ("personal", "taste")
        assert answer["photo"]["resembles"] == first.json()["photo_id"]
        assert photos.album("place-1", user_id)[0]["photo_id"] == first.json()["photo_id"]
        chosen[user_id] = answer["photo"]["photo_id"]
    assert len(set(chosen.values())) == 2
    assert group(photos, item_id, group="everyone")["group_size"] == before["group_size"] + 2

    own = photos.album("place-1", "new 0")[0]
    key = image_key(stored_photos(installation)[own["photo_id"]].digest)
    assert key in installation.home.store.keys("images")
    photos.ask("DELETE", "/v1/users", user_ids=list(chosen))
    assert httpx.get(own["url"]).status_code == 404
    assert key not in installation.home.store.keys("images")
    assert explain(photos, "new 0", item_id)["basis"] == "fallback"
    assert group(photos, item_id, group="everyone") == before


def test_an_upload_equals_an_import_and_shared_bytes_outlive_one_owner(served, town):
    _, photos, rows, _ = served
    twin = rows[0]
    content = (town / f"files/images/{twin.user_id}-{twin.item_id}.jpg").read_bytes()
    assert photos.upload(twin.user_id, twin.item_id, content).json()["photo_id"] == twin.photo_id
    copy = photos.upload("copier", twin.item_id, content).json()["photo_id"]
    for method in ("taste", "elvis"):
        original, uploaded = scores(photos, rows[-1].user_id, [twin.photo_id, copy], method=method)
        assert uploaded == pytest.approx(original, abs=1e-5)
    photos.delete("/v1/photos", params={"photo_id": copy}).raise_for_status()
    assert all(httpx.get(photo["url"]).is_success for photo in photos.album(twin.item_id))


def test_near_duplicates_and_low_rated_photos_can_be_skipped(served):
    _, photos, *_ = served
    dish = Image.open(io.BytesIO(drawing(1)))
    shots = {
        "dish": (drawing(1), 5),
        "dish again": (encoded(dish.crop((6, 4, 478, 358)), "WEBP"), 5),
        "front": (drawing(2, subject=3, form="AVIF"), 2),
    }
    for name, (content, rating) in shots.items():
        photos.upload(name, "fresh", content, photo_id=name, rating=rating).raise_for_status()

    def ranked(**options):
        return [photo["photo_id"] for photo in photos.album("fresh", "front", **options)]

    assert (len(ranked()), ranked()[0]) == (3, "front")
    assert ranked(skip_duplicates=True) == ranked()[:2]
    assert ranked(skip_low_rated=True) == ranked()[1:]
    assert (
        explain(photos, "front", "fresh", skip_low_rated=True)["photo"]["photo_id"] == ranked()[1]
    )

    assert photos.upload("other", "fresh", drawing(3), photo_id="dish").status_code == 409
    assert photos.upload("other", "fresh", drawing(3), rating=9).status_code == 422
    assert photos.upload("other", "fresh", b"text").status_code == 422
    photos.ask("PUT", "/v1/items", items=[{"item_id": "fresh", "city": "Elsewhere"}])
    assert group(photos, "fresh", group="everyone")["group_size"] == 3
    url = photos.album("fresh")[0]["url"]
    for hidden in (True, False):
        photos.ask("PUT", "/v1/items", items=[{"item_id": "fresh", "hidden": hidden}])
        assert (explain(photos, "dish", "fresh")["photo"] is None) == hidden
        assert httpx.get(url).is_success != hidden
    photos.ask("DELETE", "/v1/items", item_id="fresh")
    assert httpx.get(url).status_code == 404
    assert explain(photos, "dish", "place-1")["basis"] == "fallback"


def test_correcting_a_credit_leaves_a_liker_a_liker(served):
    installation, photos, *_ = served
    for seed, rating in ((1, 1), (2, 5)):
        photos.upload("regular", "bistro", drawing(seed), rating=rating, photo_id=f"visit {seed}")
    dated = stored_photos(installation)["visit 1"].date
    photos.upload("regular", "bistro", drawing(1), credit="Corrected").raise_for_status()
    assert group(photos, "bistro", group="likers")["group_size"] == 1
    assert stored_photos(installation)["visit 1"].date == dated

    (installation.folder / "1.jpg").write_bytes(drawing(1))
    rows = "photo_id,user,item,path,credit\nvisit 1,regular,bistro,1.jpg,From a file\n"
    import_photos(installation.home, installation.write("credits.csv", rows), PhotoOptions())
    corrected = stored_photos(installation)["visit 1"]
    assert (corrected.credit, corrected.date, corrected.rating) == ("From a file", dated, 1)

    photos.upload("regular", "bistro", drawing(1), credit="Anonymous").raise_for_status()
    wider = rows.replace("credit", "credit,split").replace("file", "file,train")
    import_photos(installation.home, installation.write("credits.csv", wider), PhotoOptions())
    corrected = stored_photos(installation)["visit 1"]
    assert (corrected.credit, corrected.split) == ("Anonymous", "train")


def test_a_stalled_store_holds_up_no_other_write(served, monkeypatch):
    _, photos, *_ = served
    stalled, release = Event(), Event()

    def stalling(call):
        def stall(self, key, *content):
            stalled.set()
            assert release.wait(60)
            call(self, key, *content)

        return stall

    for name in ("put", "delete"):
        monkeypatch.setattr(Store, name, stalling(getattr(Store, name)))
    upload = partial(photos.upload, "guest", "place-1", drawing(0), photo_id="slow")
    with ThreadPoolExecutor(1) as pool:
        for call in (upload, partial(photos.delete, "/v1/photos?photo_id=slow")):
            stalled.clear()
            release.clear()
            waiting = pool.submit(call)
            assert stalled.wait(60)
            status = photos.put("/v1/items", json={"items": [{"item_id": "other"}]}).status_code
            release.set()
            assert (status, waiting.result().is_success) == (200, True)


def test_an_image_that_arrives_again_outlives_the_sweep_of_its_deletion(served):
    installation, photos, *_ = served
    home, upload = installation.home, UploadProcessor(installation.home).process(drawing(0), None)
    with home.database.sharing(Lock.IMAGES):  # as another upload would
        photos.upload("guest", "place-1", drawing(0), photo_id="again").raise_for_status()
        photos.ask("DELETE", "/v1/photos", photo_id="again")
        photos.upload("guest", "place-1", drawing(0), photo_id="again").raise_for_status()
    sweep(home)
    assert image_key(upload.digest) in home.store.keys("images")
