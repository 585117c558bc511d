"""What an explanation shows by default, on drawings with the stand-in backbone and teacher."""

from collections import Counter

import pytest

from harness.data import drawing, stored_photos
from harness.spoilt import spoilt
from palate_cli.demo.drawing import SUBJECTS
from palate_photos.serving import groups
from palate_photos.serving.index import photos_replica

DINERS = [f"diner-{number}" for number in range(1, 40)]


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    return installation, installation.serve("photos")


def shown(photos, user_id, item_id, **fields):
    answer = photos.ask("POST", "/v1/explanations", user_id=user_id, item_ids=[item_id], **fields)
    return answer["items"][0]["photo"]


def fill(photos, item_id, count=12):
    for number in range(count):
        content, name = drawing(number, number % len(SUBJECTS)), f"{item_id} {number}"
        photos.upload(name, item_id, content, photo_id=name).raise_for_status()


def test_an_upload_has_its_subject_and_appeal_at_once(world):
    _, photos = world
    fill(photos, "labelled")
    album = {photo["photo_id"]: photo for photo in photos.album("labelled")}
    assert [album[f"labelled {n}"]["subject"] for n in range(12)] == SUBJECTS * 3
    photos.upload("dim", "labelled", drawing(0, light=1), photo_id="dim")
    assert (
        0
        < photos.ask("GET", "/v1/photos", photo_id="dim")["appeal"]
        < album["labelled 0"]["appeal"]
        < 1
    )


@pytest.mark.parametrize("kind", ["dark", "blown_out", "blurred", "blank"])
def test_a_spoilt_photo_is_not_shown_even_to_someone_who_takes_such(world, kind):
    _, photos = world
    photos.upload(f"{kind} fan", "elsewhere", spoilt(kind, drawing(1), 1))
    photos.upload("other", kind, spoilt(kind, drawing(1), 1), photo_id=kind)
    assert shown(photos, f"{kind} fan", kind) is shown(photos, None, kind, method="cover") is None
    photos.upload("other", kind, drawing(2, 3), photo_id=f"not {kind}")
    assert shown(photos, f"{kind} fan", kind)["photo_id"] == f"not {kind}"
    assert shown(photos, f"{kind} fan", kind, skip_unfit=False)["photo_id"] == kind


def test_the_default_is_the_most_probable_of_others_well_rated_and_more_appealing_photos(world):
    installation, photos = world
    rows = stored_photos(installation)
    ((item_id, _),) = Counter(p.item_id for p in rows.values() if p.rating).most_common(1)
    sound = [p for p in photos.album(item_id, skip_low_rated=True) if not p["flaw"]]
    fit = {p["photo_id"] for p in sorted(sound, key=lambda p: p["appeal"])[len(sound) // 4 :]}
    assert 1 < len(fit) < len(sound) < len(photos.album(item_id))
    for user_id in {photo.user_id for photo in rows.values() if photo.item_id == item_id}:
        ranked = photos.album(item_id, user_id)
        wanted = [
            p for p in ranked if p["photo_id"] in fit and rows[p["photo_id"]].user_id != user_id
        ]
        found = shown(photos, user_id, item_id)
        assert found["photo_id"] == wanted[0]["photo_id"]
        assert found["probability"] == pytest.approx(wanted[0]["probability"])
        both = photos.album(item_id, user_id, skip_unfit=True, skip_low_rated=True)
        assert [p["photo_id"] for p in both] == [p["photo_id"] for p in wanted]


def test_a_users_own_photo_shows_where_there_is_no_other(world):
    _, photos = world
    photos.upload("alone", "quiet", drawing(5), photo_id="only")
    assert shown(photos, "alone", "quiet")["photo_id"] == "only"


def test_the_cover_is_one_photo_for_all_and_serves_a_user_with_no_photos(world):
    _, photos = world
    fill(photos, "covered")
    cover = shown(photos, "nobody", "covered")
    for user_id in [*DINERS[:9], cover["photo_id"]]:
        found = shown(photos, user_id, "covered", method="cover")
        pair = {"user_id": user_id, "photo_id": cover["photo_id"]}
        (chance,) = photos.ask("POST", "/v1/scores", pairs=[pair])["probabilities"]
        assert (found["photo_id"], found["probability"]) == (
            cover["photo_id"],
            pytest.approx(chance),
        )
    page = photos.ask("GET", "/v1/dashboard/photos", item_id="covered")["overview"]
    assert page["cover"]["photo_id"] == cover["photo_id"]
    assert len({shown(photos, user_id, "covered")["photo_id"] for user_id in DINERS}) > 2


def test_a_subject_can_be_asked_for_and_a_carousel_mixes_them(world):
    _, photos = world
    fill(photos, "varied")
    for subject in SUBJECTS:
        for user_id in ("covered 0", "nobody"):
            assert shown(photos, user_id, "varied", subject=subject)["subject"] == subject
        assert [p["subject"] for p in photos.album("varied", subject=subject)] == [subject] * 3
    assert shown(photos, "nobody", "varied", subject="menu") is None
    mixed = photos.album("varied", "varied 0", mix_subjects=True)
    assert mixed[0] == photos.album("varied", "varied 0")[0]
    assert all({p["subject"] for p in mixed[at : at + 4]} == set(SUBJECTS) for at in (0, 4, 8))
    paged = photos.album("varied", "varied 0", mix_subjects=True, offset=5, limit=4)
    assert [p["photo_id"] for p in paged] == [p["photo_id"] for p in mixed[5:9]]


def test_an_upload_leaves_a_large_citys_panel_and_a_deletion_leaves_it(install, monkeypatch):
    monkeypatch.setattr(groups, "PANEL_USERS", 20)
    installation = install(with_town=True)
    photos, replica = installation.serve("photos"), photos_replica(installation.home)

    def panel():
        replica.catch_up()
        return groups.panel(replica.snapshot(), "generated town", "taste")

    before, users = panel(), list(replica.current.user_rows)
    member = users[before.rows["taste"][0]]
    for user_id in (member, "newcomer"):
        photos.upload(user_id, "place-1", drawing(0)).raise_for_status()
    assert panel() is before
    photos.ask("DELETE", "/v1/users", user_id=member)
    assert list(panel().rows["taste"][:-1]) == list(before.rows["taste"][1:])
    assert len(panel()) == 20
