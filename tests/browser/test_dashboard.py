import csv
from collections import Counter

import pytest
from playwright.sync_api import expect

from harness.data import drawing, stored_photos, stored_ratings
from harness.installation import bearer, free_port

AWKWARD = ["<script>alert(1)</script>", "=1+1", 'Café "Ñu"']


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    criteria, photos = installation.serve_both()
    ((item_id, _),) = Counter(p.item_id for p in stored_photos(installation).values()).most_common(
        1
    )
    for number in range(10):  # enough guests on both sides, who notice different things
        content = drawing(number, subject=3 * (number % 2))
        fields = {"rating": 1 + 4 * (number % 2), "credit": f"Guest {number}"}
        photos.upload(f"guest-{number}", item_id, content, **fields).raise_for_status()
    return installation, criteria, photos, item_id


def sign_in(page, world, *item_ids, photos=None):
    page.goto(f"{(photos or world[2]).url}/dashboard#key={world[0].key('owner', *item_ids)}")


def shown_ids(locator):
    return locator.locator("img").evaluate_all(
        "all => all.map(i => new URL(i.src).searchParams.get('photo_id'))"
    )


def test_signing_in_by_keyboard_shows_only_own_restaurants_by_name(page, world):
    installation, _, photos, _ = world
    page.goto(f"{photos.url}/dashboard")
    expect(page.get_by_label("Your owner key")).to_be_focused()
    page.keyboard.type("palate_wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    assert "401" in page.errors.pop()
    page.keyboard.type(installation.key("owner", "place-1", "place-2") + "\n")
    names = {item["item_id"]: item["name"] for item in photos.ask("GET", "/v1/items")["items"]}
    own = sorted([names["place-1"], names["place-2"]])
    expect(page.locator("option")).to_have_text(own)
    page.get_by_label("Restaurant").press("ArrowDown")
    expect(page.locator("#name")).to_have_text(own[1])
    page.get_by_role("button", name="Sign out").press("Enter")
    page.reload()
    expect(page.get_by_label("Your owner key")).to_be_visible()


def test_cover_gallery_rankings_contrast_and_audiences(page, world):
    installation, _, photos, item_id = world
    sign_in(page, world, item_id)
    owner = bearer(installation.key("owner", item_id))
    expect(page.locator("#cover img")).to_have_count(5)
    page.wait_for_function("() => document.querySelector('#cover img').naturalWidth > 0")

    def ranked(group, field="photo_id"):
        asked = {"item_id": item_id, "group": group, "limit": 12}
        answer = photos.post("/v1/group-rankings", json=asked, headers=owner).json()
        return [photo[field] for photo in answer["photos"]]

    cover, *gallery = shown_ids(page.locator("#cover"))
    served = photos.ask("POST", "/v1/explanations", item_ids=[item_id], method="cover")
    url, credit = (served["items"][0]["photo"][field] for field in ("url", "credit"))
    assert (url.endswith(cover), len(set(gallery))) == (True, 4)
    expect(page.locator("#cover figcaption").first).to_have_text(f"Photo: {credit}")
    for label, group in (
        ("Guests who did not", "dislikers"),
        ("Guests who liked you", "likers"),
        ("Your photographers", "photographers"),
        ("Everyone in town", "everyone"),
    ):
        page.get_by_role("button", name=label).press("Space")
        assert shown_ids(page.locator("#ranking")) == ranked(group)
    liked, disliked = (set(shown_ids(card)) for card in page.locator("#contrast .card").all())
    assert liked
    assert disliked
    assert not liked & disliked
    favourites = [shown_ids(card)[0] for card in page.locator("#audiences .card").all()]
    assert len(set(favourites)) >= 2
    text = page.locator("body").inner_text().lower()
    assert not any(word in text for word in ("φ", "elvis", "diner-", "place-", cover))


def test_expectations_say_what_to_improve_and_on_how_many_ratings(page, world):
    installation, criteria, _, item_id = world
    sign_in(page, world, item_id)
    owner = bearer(installation.key("owner", item_id))
    answer = criteria.get("/v1/item-expectations", params={"item_id": item_id}, headers=owner)
    best = answer.json()["best_improvement"]
    count = sum(item == item_id for _, item in stored_ratings(installation))
    section = page.locator("#expectations")
    expect(section).to_contain_text(f"Improving {best} would")
    expect(section).to_contain_text(f"Based on {count} ratings")
    expect(section.locator("li").filter(has_text="of other restaurants")).to_have_count(4)


def test_a_tried_photo_is_placed_and_not_stored(page, world):
    installation, *_, item_id = world
    before = stored_photos(installation), installation.home.store.keys("images")
    sign_in(page, world, item_id)
    expect(page.locator("#drop")).to_be_visible()
    dropped = page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "a"));
            return data;
        }""",
        list(drawing(99)),
    )
    page.locator("#drop").dispatch_event("drop", {"dataTransfer": dropped})
    count = sum(photo.item_id == item_id and photo.rating >= 4 for photo in before[0].values())
    expect(page.locator("#trial tr").filter(has_text="Guests who liked you")).to_contain_text(
        f"of {count + 1}"
    )
    assert (stored_photos(installation), installation.home.store.keys("images")) == before
    page.set_input_files(
        "#candidate", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"text"}
    )
    expect(page.locator("#trial")).to_contain_text("not an image")
    assert "422" in page.errors.pop()


def test_with_the_criteria_service_down_the_photos_still_show(page, world):
    alone = world[0].serve("photos", criteria_url=f"http://127.0.0.1:{free_port()}")
    sign_in(page, world, world[3], photos=alone)
    expect(page.locator("#expectations")).to_contain_text("Ratings are unavailable")
    expect(page.locator("#cover img")).to_have_count(5)


def test_loading_and_empty_states(page, world):
    world[1].rate("someone", "rated only", 5)
    held = []
    page.route("**/dashboard/photos?*", lambda route: held.append(route))
    sign_in(page, world, "rated only")
    expect(page.locator("#expectations")).to_contain_text("Fewer than five diners")
    expect(page.locator("#cover")).to_contain_text("Looking through your photos")
    held[0].continue_()
    expect(page.locator("#cover")).to_contain_text("no guest photos to show yet")
    sign_in(page, world, "unheard of")
    expect(page.locator("#message")).to_contain_text("no ratings or photos")


@pytest.mark.parametrize("text", AWKWARD)
def test_names_and_credits_stay_text_on_a_phone_and_in_the_csv(page, world, text):
    photos = world[2]
    photos.upload("writer", text, drawing(0), credit=text).raise_for_status()
    photos.ask("PUT", "/v1/items", items=[{"item_id": text, "name": text}])
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, world, text)
    expect(page.locator("#name")).to_have_text(text)
    expect(page.locator("#cover figcaption").first).to_have_text(f"Photo: {text}")
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    row = next(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert row["restaurant"] == row["credit"] == text.replace("=", "'=")
