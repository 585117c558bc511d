import csv
import re
import shutil
import time
from collections import Counter

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from harness.data import drawing, stored_photos
from harness.installation import bearer, eventually, free_port
from harness.spoilt import spoilt

AWKWARD = ["<script>alert(1)</script>", "=1+1", 'Café "Ñu"']


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    criteria, photos = installation.serve_both()
    ((item_id, _),) = Counter(p.item_id for p in stored_photos(installation).values()).most_common(
        1
    )
    for number in range(50):  # enough guests on both sides, who notice different things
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


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def choose_file(page, content, name="tried.jpg"):
    page.set_input_files("#candidate", {"name": name, "mimeType": "image/jpeg", "buffer": content})


def hold(page, pattern):
    """The matching requests, which wait until the test lets each go on."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def let_go(page, held, at):
    eventually(lambda: page.evaluate("1") and len(held) > at)
    with page.expect_response(lambda response: response.request == held[at].request) as answer:
        held[at].continue_()
    answer.value.finished()
    page.evaluate("() => new Promise(done => setTimeout(done, 100))")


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
        asked = {"item_id": item_id, "group": group, "limit": 12, "skip_unfit": True}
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
    expect(page.locator("#contrast")).to_contain_text(
        "Guests who did not like you are more drawn to photos of food"
    )
    assert shown_ids(page.locator("#contrast"))
    expect(page.locator("#subjects")).to_contain_text("Exteriors")
    expect(page.locator("#audiences h3").first).to_contain_text("Drawn to food")
    text = page.locator("body").inner_text().lower()
    assert not any(word in text for word in ("φ", "elvis", "diner-", "place-", cover))


def test_loading_and_empty_states(page, world):
    world[1].rate("someone", "rated only", 5)
    held = []
    page.route("**/dashboard/photos?*", lambda route: held.append(route))
    sign_in(page, world, "rated only")
    expect(page.locator("#expectations")).to_contain_text("Too few ratings to say")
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
    row = exported(page)[0]
    assert row["Restaurant"] == row["Photo by"] == text.replace("=", "'=")


def test_for_every_restaurant_the_advice_bars_captions_and_export_agree(page, world):
    item_ids, advised = [f"place-{number}" for number in range(1, 25)], 0
    sign_in(page, world, *item_ids)
    for item_id in item_ids:
        page.get_by_label("Restaurant").select_option(item_id)
        expect(page.locator("#expectations .loading, #cover .loading")).to_have_count(0)
        rows = {row["Topic"]: row for row in exported(page)}
        advice, leads, tones = rows["Advice"]["Note"], {}, {}
        expect(page.locator("#expectations")).to_contain_text(advice)
        assert shown_ids(page.locator("#cover"))[:1] == [
            r["Photo reference"] for r in [rows.get("Cover")] if r
        ]
        for line in page.locator("#expectations li").all():
            name = line.locator("strong").inner_text()
            rated, expected, gap = (
                float(rows[name][header])
                for header in ("Your average rating", "Your diners expect", "Clear gap")
            )
            assert re.search(f"Rated {rated:.2f} .* expect {expected:.2f}", line.inner_text())
            bar, mark = line.evaluate(
                "li => [li.querySelector('.bar').style.width, li.querySelector('.mark').style.left]"
            )
            assert [1 + float(end[:-1]) / 25 for end in (bar, mark)] == pytest.approx(
                [rated, expected]
            )
            leads[name], tones[name] = round(rated - expected, 2), line.get_attribute("class")
            if float(rows[name]["Change in latest ratings"] or 0) < 0:
                assert tones[name] == "fallen"
                continue
            assert (tones[name] == "short", tones[name] == "above") == (gap < 0, gap > 0)
            if gap:
                assert gap == leads[name]
                assert line.locator(".verdict").inner_text() == f"{abs(gap):.2f} {tones[name]}"
        if named := re.search(r"Work on (\w+)", advice):
            name = named[1].capitalize()
            is_lowest = leads[name] == min(leads.values())
            assert is_lowest or tones[name] == "fallen" or "is worth more" in advice
            assert tones[name] in ("short", "weakest", "fallen")
            advised += 1
    assert advised > 8


def test_every_photo_opens_by_keyboard_to_download_report_or_pin(page, world):
    installation, _, photos, item_id = world
    sign_in(page, world, item_id)
    expect(page.locator("#album img")).to_have_count(24)
    page.get_by_role("button", name="Show more").press("Enter")
    count = sum(
        p.item_id == item_id and p.rating >= 4 for p in stored_photos(installation).values()
    )
    expect(page.locator("#album img")).to_have_count(48)
    page.locator("#album .tile").last.press("Enter")
    page.keyboard.press("ArrowRight")  # past the last one that is loaded
    expect(page.get_by_role("dialog")).to_contain_text(f"49 of {count}")
    page.keyboard.press("Escape")
    page.locator("#album .tile").nth(24).focus()
    ids, viewer = shown_ids(page.locator("#album")), page.get_by_role("dialog")
    assert len(set(ids)) == count
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    assert shown_ids(viewer) == [ids[25]]
    expect(viewer.locator("figcaption")).to_contain_text("Photo: ")
    expect(viewer.locator("img")).to_have_css("object-fit", "contain")
    assert viewer.locator("img").bounding_box()["height"] > 500

    with page.expect_download() as download:
        viewer.get_by_role("button", name="Download").press("Enter")
    assert Image.open(download.value.path()).size == (480, 360)
    viewer.get_by_role("button", name="Report this photo").press("Enter")
    page.keyboard.type("Not ours\n")
    expect(viewer).to_contain_text("Our staff will look at it")
    (report,) = photos.ask("GET", "/v1/reports")["reports"]
    assert (report["reason"], report["url"].endswith(ids[25])) == ("Not ours", True)
    viewer.get_by_role("button", name="Use as cover").press("Enter")
    expect(page.locator("#cover")).to_contain_text("Your choice")
    page.keyboard.press("Escape")
    expect(page.locator("#album .tile").nth(24)).to_be_focused()
    assert shown_ids(page.locator("#cover"))[0] == ids[25]
    assert sum(row["Topic"] == "All photos" for row in exported(page)) == count
    page.get_by_role("button", name="Let Palate choose").click()
    expect(page.locator("#cover")).to_contain_text("Our pick")


def test_a_tried_photo_is_described_and_placed_in_view_and_not_stored(page, world):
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
    count = len(world[2].album(item_id, "nobody", skip_unfit=True, skip_low_rated=True))
    placing = page.locator("#trial tr").filter(has_text="Guests who liked you")
    expect(placing).to_contain_text(f"of {count + 1}")
    expect(page.get_by_text("This looks like food.")).to_be_in_viewport()
    assert (stored_photos(installation), installation.home.store.keys("images")) == before
    for kind in ("dark", "blurred"):
        choose_file(page, spoilt(kind, drawing(1), 1))
        expect(page.locator("#trial .error")).to_contain_text(kind)
    choose_file(page, b"text")
    expect(page.locator("#trial")).to_have_text(
        "We could not read that file as a photo. Try a JPEG or a PNG."
    )
    assert "422" in page.errors.pop()


def test_trials_follow_the_latest_file_and_restaurant_and_end_at_sign_out(page, world, tmp_path):
    sign_in(page, world, "place-1", "place-2")
    (tmp_path / "mine.jpg").write_bytes(drawing(0))
    for item_id in ("place-2", "place-1"):
        page.get_by_label("Restaurant").select_option(item_id)
        expect(page.locator("#trial")).to_be_empty()
        page.set_input_files("#candidate", tmp_path / "mine.jpg")
        expect(page.locator("#trial")).to_contain_text("mine.jpg")
        expect(page.locator("#candidate")).to_have_value("")
    held = hold(page, "**/trials?*")
    choose_file(page, drawing(1), "slow.jpg")
    choose_file(page, drawing(2), "later.jpg")
    let_go(page, held, 1)
    let_go(page, held, 0)
    expect(page.locator("#trial figcaption")).to_have_text("later.jpg")
    page.get_by_role("button", name="Sign out").click()
    assert not re.search("later.jpg|/images|Rated", page.content())


def test_with_the_criteria_service_down_nothing_vanishes_without_a_word(page, world):
    installation, criteria, _, item_id = world
    criteria.rate("someone", "no photos", 5)
    alone = installation.serve("photos", criteria_url=f"http://127.0.0.1:{free_port()}")
    sign_in(page, world, item_id, "no photos", photos=alone)
    for chosen in ("no photos", item_id):
        page.get_by_label("Restaurant").select_option(chosen)
        expect(page.locator("#expectations")).to_contain_text("Ratings are unavailable")
    expect(page.locator("#cover img")).to_have_count(5)
    assert "Ratings were unavailable" in exported(page)[-1]["Note"]
    expect(page.locator("#message")).to_contain_text("your file has only the photos")


def test_branches_differ_and_a_reload_or_a_slash_keeps_the_restaurant(page, world):
    installation, _, photos, _ = world
    cities = {"b1": "Bath", "b2": "Ely", "b3": "Ely"}
    items = [{"item_id": key, "name": "Chain", "city": city} for key, city in cities.items()]
    photos.ask("PUT", "/v1/items", items=items)
    page.goto(f"{photos.url}/dashboard/#key={installation.key('owner', *cities)}")
    expect(page.locator("option")).to_have_text(
        ["Chain, Bath", "Chain, Ely (b2)", "Chain, Ely (b3)"]
    )
    page.get_by_label("Restaurant").select_option("b3")
    page.reload()
    expect(page.locator("#name")).to_have_text("Chain, Ely (b3)")
    assert "key" not in page.url


def test_a_bookmark_keeps_its_restaurant_through_signing_in(page, world):
    page.goto(f"{world[2].url}/dashboard#item=place-2")
    page.get_by_label("Your owner key").fill(world[0].key("owner", "place-1", "place-2", "place-3"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Restaurant")).to_have_value("place-2")


def test_switching_restaurant_during_an_export_clears_its_message(page, world):
    sign_in(page, world, "place-1", "place-2")
    page.get_by_label("Restaurant").select_option("place-1")
    held = hold(page, "**/export?*")
    page.get_by_role("button", name="Export CSV").click()
    expect(page.locator("#message")).to_contain_text("Preparing your file")
    page.get_by_label("Restaurant").select_option("place-2")
    let_go(page, held, 0)
    expect(page.locator("#message")).to_be_empty()


def test_a_page_left_open_past_its_links_life_still_shows_its_photos(page, world):
    sign_in(page, world, world[3], photos=world[0].serve("photos", link_seconds=2))
    expect(page.locator("#album img")).to_have_count(24)
    expires = page.locator("#album img").first.evaluate(
        "i => new URL(i.src).searchParams.get('expires')"
    )
    eventually(lambda: time.time() > int(expires) + 0.1)
    page.locator("#album .tile").nth(3).click()
    eventually(lambda: page.locator("dialog img").evaluate("i => i.naturalWidth"))
    assert page.errors
    assert all("403" in error for error in page.errors)
    page.errors.clear()


@pytest.mark.parametrize("width", [1200, 360])
def test_axe_finds_nothing_serious_and_print_leaves_out_the_controls(page, world, width):
    def serious():
        violations = Axe().run(page).response["violations"]
        return [found for found in violations if found["impact"] in ("serious", "critical")]

    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{world[2].url}/dashboard")
    assert serious() == []
    sign_in(page, world, world[3], "place-1")
    page.get_by_label("Restaurant").select_option(world[3])
    expect(page.locator("#album img")).to_have_count(24)
    choose_file(page, drawing(0))
    expect(page.locator("#trial table, #advice")).to_have_count(2)
    assert serious() == []
    assert page.evaluate("() => document.documentElement.scrollWidth") <= width
    page.locator("#cover .tile").first.click()
    page.get_by_role("button", name="Report this photo").click()
    assert serious() == []
    page.emulate_media(media="print")
    for hidden in ("#tools", "dialog", "#drop", "#album-more button"):
        expect(page.locator(hidden)).to_be_hidden()
    expect(page.locator("#cover img").first).to_be_visible()


def open_photo(page, world, item_id="place-3"):
    sign_in(page, world, item_id)
    page.locator("#album .tile").first.click()
    return page.get_by_role("dialog")


def test_trying_the_lists_own_first_photo_ranks_it_first(page, world):
    sign_in(page, world, world[3])
    page.locator("#ranking .tile").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    page.keyboard.press("Escape")
    choose_file(page, download.value.path().read_bytes())
    everyone = page.locator("#trial tr").filter(has_text="Everyone in town")
    expect(everyone).to_contain_text("No. 1 of ")
    expect(page.locator("#trial")).to_contain_text("one of your photos already")


def test_a_restaurant_with_no_photos_can_try_one(page, world):
    world[1].rate("someone", "never photographed", 5)
    sign_in(page, world, "never photographed")
    expect(page.locator("#drop")).to_be_visible()
    choose_file(page, drawing(0))
    expect(page.locator("#trial")).to_contain_text("This looks like food.")
    expect(page.locator("#trial")).to_contain_text("no photos to rank it against")


def test_a_fall_is_the_headline_its_bars_are_not_green_and_the_margin_is_explained(page, world):
    for names, stars, date in ((range(40), 5, "2025-01-01"), (range(40, 60), 3, "2025-06-01")):
        rating = {"item_id": "fallen", "overall": stars, "criteria": {"food": stars}, "date": date}
        world[1].ask("PUT", "/v1/ratings", ratings=[rating | {"user_id": n} for n in names])
    sign_in(page, world, "fallen")
    expect(page.locator("#advice")).to_have_text(re.compile("^Your latest ratings have fallen"))
    expect(page.locator("#expectations .verdict")).to_have_text("Down 2.00")
    expect(page.locator("#expectations .bar")).to_have_css("background-color", "rgb(185, 28, 28)")
    expect(page.locator("#expectations")).to_contain_text("± is the margin of error")


def test_a_site_with_photos_alone_has_no_ratings_and_no_fault(page, install):
    installation = install(with_town=True)
    shutil.rmtree(installation.folder / "home/store/models/criteria")
    sign_in(page, (installation, *installation.serve_both()), "place-1")
    expect(page.locator("#expectations")).to_have_text(re.compile("^There are no ratings to show"))
    assert not any("unavailable" in row["Note"] for row in exported(page))
    expect(page.locator("#message")).to_be_empty()


def test_one_photo_is_too_few_to_compare_and_the_export_has_plain_headers(page, world):
    world[2].upload("lone", "one photo", drawing(0, subject=2), rating=5).raise_for_status()
    sign_in(page, world, "one photo")
    expect(page.locator("#subjects")).to_contain_text("100%")
    expect(page.locator("#subjects")).to_contain_text("Too few guests have shared photos to tell")
    row = exported(page)[0]
    assert all(header[0].isupper() and "_" not in header for header in row)
    assert row["Photo shows"] == "Interiors"


def test_sides_that_favour_other_photos_of_one_subject_are_told_so_plainly(page, world):
    for number in range(20):
        content, rating = drawing(number, light=number % 2), 5 - 4 * (number % 2)
        world[2].upload(f"lit {number}", "lit", content, rating=rating).raise_for_status()
    for number in range(4):  # dim ones that the owner sees
        world[2].upload("host", "lit", drawing(30 + number, light=1)).raise_for_status()
    sign_in(page, world, "lit")
    expect(page.locator("#contrast")).to_contain_text(
        "Guests who liked you are drawn to different photos than the others are."
    )


def test_pinned_and_reported_photos_are_marked_until_that_ends(page, world):
    viewer = open_photo(page, world, "place-4")
    viewer.get_by_role("button", name="Use as cover").click()
    expect(viewer.locator(".marks")).to_have_text("Your cover")
    viewer.get_by_role("button", name="Report this photo").click()
    page.keyboard.press("Enter")
    marked = page.locator("#album .marks span")
    expect(marked).to_have_text(["Your cover", "Reported"])
    page.reload()
    expect(marked).to_have_text(["Your cover", "Reported"])
    assert sum(row["Note"] == "Reported to staff" for row in exported(page)) == 1
    (report,) = (
        r for r in world[2].ask("GET", "/v1/reports")["reports"] if r["item_id"] == "place-4"
    )
    world[2].ask("DELETE", "/v1/reports", photo_ids=[report["photo_id"]])
    page.get_by_role("button", name="Let Palate choose").click()
    expect(marked).to_have_count(0)


def test_a_failed_report_keeps_its_text_and_a_failed_download_says_so(page, world):
    viewer = open_photo(page, world)
    page.route(
        re.compile(r"/images\?(?!.*width=)|/reports\?"), lambda route: route.fulfill(status=503)
    )
    viewer.get_by_role("button", name="Download").click()
    expect(viewer.get_by_role("alert")).to_contain_text("The photo was not downloaded.")
    viewer.get_by_role("button", name="Report this photo").click()
    page.keyboard.type("Not ours\n")
    expect(viewer.get_by_role("alert")).to_contain_text("Your report was not sent.")
    expect(viewer.get_by_label("What is wrong with it?")).to_have_value("Not ours")
    page.unroute_all()
    page.keyboard.press("Enter")
    expect(viewer).to_contain_text("Our staff will look at it")
    (report,) = (
        r for r in world[2].ask("GET", "/v1/reports")["reports"] if r["item_id"] == "place-3"
    )
    world[2].ask("DELETE", "/v1/reports", photo_ids=[report["photo_id"]])
    assert report["reason"] == "Not ours"
    assert all("503" in error for error in page.errors)
    page.errors.clear()


def test_back_closes_the_large_photo_and_closing_it_leaves_no_step_behind(page, world):
    viewer = open_photo(page, world)
    page.keyboard.press("ArrowRight")
    page.go_back()
    expect(viewer).to_be_hidden()
    page.locator("#album .tile").first.click()
    viewer.get_by_role("button", name="Close").click()
    page.wait_for_function("() => history.state === null")
    page.go_back()
    assert page.url == "about:blank"
