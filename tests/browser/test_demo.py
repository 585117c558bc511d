import json
import re
import secrets
import subprocess
from contextlib import suppress
from functools import partial

import pytest
from PIL import Image
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from harness.data import drawing, encoded
from harness.demo import running_demo
from harness.installation import Installation, eventually

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    configured = {"database_url": f"sqlite:///{folder}/real.db", "store_url": folder / "real"}
    with running_demo(Installation(folder, **configured), "--diners", 40) as demo:
        yield demo
    assert [path.name for path in folder.iterdir()] == [".palate-demo"]


@pytest.fixture(scope="module")
def client(demo):
    with demo.client() as client:
        yield client


@pytest.fixture
def newcomer(page):
    """The id of a diner with no past, as whom the page opens."""
    user_id = f"new-{secrets.token_hex(4)}"
    for name in ("newcomer", "diner"):
        page.add_init_script(f"localStorage.setItem('{name}', {json.dumps(json.dumps(user_id))})")
    return user_id


def test_it_says_that_it_is_generated_and_its_links_work(demo, page):
    assert "generated town" in demo.output
    answer = json.loads(subprocess.check_output(demo.request, shell=True))
    assert (answer["basis"], len(answer["items"])) == ("personal", 3)
    page.goto(demo.dashboard)
    expect(page.locator("#cover img").first).to_be_visible()
    expect(page.locator("#expectations")).to_contain_text("Based on")


def names(page):
    expect(page.locator("article").first).to_be_visible()
    return page.locator("article h2").all_inner_texts()


@pytest.mark.parametrize("diner", ["Someone new", "Logged out"])
def test_a_rating_changes_the_home_page_and_outlasts_a_reload(demo, page, diner):
    page.goto(demo.frontend)
    page.get_by_label("Diner").select_option(label=diner)
    expect(page.get_by_text("We do not know you yet")).to_be_visible()
    first, *_ = names(page)
    assert all(page.locator("article .reasons").all_inner_texts())
    page.get_by_role("link", name=first).click()
    page.get_by_label("Overall").fill("5")
    page.get_by_role("button", name="Save rating").click()
    expect(page.get_by_text("Your lists now follow")).to_be_in_viewport()
    expect(page.get_by_text("You have been")).to_be_visible()
    page.get_by_role("link", name="For you").click()
    page.reload()
    expect(page.get_by_text("Chosen from where you have been")).to_be_visible()
    assert first not in names(page)


def test_a_restaurants_page_has_photos_and_similar_places_and_keeps_what_was_typed(demo, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{demo.frontend}#/place?id=place-1")
    similar = names(page)
    assert page.locator("h1").inner_text() not in similar
    expect(page.locator(".gallery img").first).to_be_visible()
    expect(page.locator("td").first).to_contain_text("your usual")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_label("Food").fill("2")
    upload = page.get_by_label("Add your photo")
    upload.set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"no image"})
    expect(page.get_by_role("alert")).to_contain_text("That did not work")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.errors.clear()
    upload.set_input_files({"name": "b.jpg", "mimeType": "image/jpeg", "buffer": drawing(1)})
    expect(page.get_by_text(re.compile("Your photo is (in|saved)"))).to_be_visible()
    expect(page.get_by_label("Food")).to_have_value("2")


def test_search_pages_and_filters_on_a_phone(demo, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{demo.frontend}#/search")
    page.get_by_label("Include places I have been").check()
    expect(page.get_by_text("24 places")).to_be_visible()
    first = names(page)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Page 2 of 4")).to_be_visible()
    assert not set(first) & set(names(page))
    page.get_by_role("button", name="Thai").click()
    page.get_by_label("Near", exact=True).select_option(index=1)
    page.get_by_label("Within").select_option("20")
    page.reload()
    expect(page.locator("article > .note:first-of-type")).to_have_text(
        [re.compile("Thai.* km")] * 3
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_party_gets_one_list_with_nobodys_history(demo, page):
    page.goto(f"{demo.frontend}#/party")
    expect(page.get_by_text("Pick who is coming")).to_be_visible()
    for friend in page.locator(".chips button").all()[:2]:
        friend.click()
    page.get_by_label("Choose by").select_option("least_misery")
    expect(page.get_by_text("For a party of 3")).to_be_visible()
    assert len(names(page)) == 6
    expect(page.locator("main")).not_to_contain_text("Because you")


def test_a_failed_load_leaves_no_cards_of_the_last_diner(demo, page):
    page.goto(demo.frontend)
    assert names(page)
    page.route("**/api/page", lambda route: route.abort())
    page.get_by_label("Diner").select_option(index=1)
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("article")).to_have_count(0)
    page.errors.clear()
    page.unroute("**/api/page")
    page.get_by_role("button", name="Try again").click()
    assert names(page)


def test_a_rated_place_shows_the_rating_and_a_new_overall_keeps_the_other_scores(
    demo, client, page, newcomer
):
    criteria = {"food": 5, "service": 2}
    client.put_ratings(
        [{"user_id": newcomer, "item_id": "place-2", "overall": 4, "criteria": criteria}]
    )
    page.goto(f"{demo.frontend}#/place?id=place-2")
    for label, score in (("Overall", "4"), ("Food", "5"), ("Service", "2"), ("Value", "")):
        expect(page.get_by_label(label)).to_have_value(score)
    page.get_by_label("Overall").fill("3")
    page.get_by_role("button", name="Save rating").click()
    expect(page.get_by_text("Thank you")).to_be_visible()
    [saved] = client.user_feedback(newcomer)["ratings"]
    assert (saved["overall"], saved["criteria"]) == (3, criteria)


def test_hasty_clicks_book_once_and_a_booking_is_not_called_a_visit(demo, client, page, newcomer):
    page.goto(f"{demo.frontend}#/place?id=place-2")
    book = page.get_by_role("button", name="Book a table")
    book.dblclick()
    expect(page.get_by_text("Booked, as far")).to_be_visible()
    book.click(force=True)
    events = client.user_feedback(newcomer)["events"]
    assert [event["type"] for event in events].count("book") == 1
    expect(page.get_by_text("You have booked")).to_be_visible()


def test_a_booking_that_failed_can_be_tried_again(demo, page, newcomer):
    page.goto(f"{demo.frontend}#/place?id=place-2")
    page.route("**/api/events", lambda route: route.abort())
    page.get_by_role("button", name="Book a table").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot reach")
    page.unroute("**/api/events")
    page.get_by_role("button", name="Book a table").click()
    expect(page.get_by_text("Booked, as far")).to_be_visible()
    page.errors.clear()


def test_the_home_page_says_what_its_list_was_chosen_from(demo, client, page, newcomer):
    page.goto(demo.frontend)
    for kind, words in (
        ("view", "We do not know you yet"),
        ("click", "Chosen from what you have looked at."),
        ("book", "Chosen from what you have booked."),
        ("visit", "Chosen from where you have been."),
    ):
        client.post_events([{"user_id": newcomer, "item_id": "place-3", "type": kind}])
        page.reload()
        expect(page.locator("main .note").first).to_contain_text(words)


def test_a_search_that_matches_only_visited_places_says_so(demo, client, page, newcomer):
    thai = [item["item_id"] for item in client.items()["items"] if "Thai" in item["tags"]]
    client.post_events([{"user_id": newcomer, "item_id": one, "type": "visit"} for one in thai])
    page.goto(f"{demo.frontend}#/search?tag=Thai")
    expect(page.locator(".notice")).to_contain_text("all 3 places that match")
    page.get_by_label("Include places I have been").check()
    expect(page.locator("article", has_text="You have been")).to_have_count(3)
    page.goto(f"{demo.frontend}#/search?tag=Martian")
    expect(page.get_by_text("No place passes")).to_be_visible()


@pytest.mark.parametrize(("start", "number"), [(24, 4), (10**9, 4), (8, 2), (-6, 1), ("x", 1)])
def test_an_address_of_no_page_opens_the_nearest(demo, page, newcomer, start, number):
    page.goto(f"{demo.frontend}#/search?from={start}")
    expect(page.locator(".pager")).to_contain_text(f"Page {number} of 4")
    assert len(names(page)) == 6


def test_a_place_hidden_since_the_site_was_opened_is_said_to_be_gone(demo, client, page):
    page.goto(demo.frontend)
    assert names(page)
    client.put_items([{"item_id": "place-5", "hidden": True}])
    try:
        page.goto(f"{demo.frontend}#/place?id=place-5")
        expect(page.locator("h1")).to_have_text("No such restaurant")
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.get_by_role("button", name="Book a table")).to_have_count(0)
    finally:
        client.put_items([{"item_id": "place-5", "hidden": False}])


def test_a_place_hidden_while_its_page_is_open_takes_no_booking(demo, client, page, newcomer):
    page.goto(f"{demo.frontend}#/place?id=place-5")
    expect(page.get_by_role("button", name="Book a table")).to_be_visible()
    client.put_items([{"item_id": "place-5", "hidden": True}])
    try:
        page.get_by_role("button", name="Book a table").click()
        expect(page.get_by_role("alert")).to_have_text("This restaurant is no longer listed.")
    finally:
        client.put_items([{"item_id": "place-5", "hidden": False}])
    assert "book" not in {event["type"] for event in client.user_feedback(newcomer)["events"]}


def test_a_list_that_is_the_same_for_everyone_is_not_called_personal(demo, page):
    def as_most_liked(route):
        route.fulfill(json=route.fetch().json() | {"method": "most-liked"})

    page.route("**/api/page", as_most_liked)
    page.goto(demo.frontend)
    expect(page.locator("main .note").first).to_contain_text("that diners like most")


def said_of_upload(page, image):
    with page.expect_response("**/api/photo"):
        file = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": image}
        page.get_by_label("Add your photo").set_input_files(file)
    return page.get_by_text("Your photo is").inner_text()


def test_a_diner_is_told_whether_their_photo_will_be_shown_and_nothing_more(
    demo, client, page, newcomer
):
    fit = {"skip_unfit": True, "skip_low_rated": True}
    image = client.image(client.ranking("x", "place-1", **fit)["photos"][0]["url"])
    page.goto(f"{demo.frontend}#/place?id=place-1")
    assert said_of_upload(page, image).startswith("Your photo is in, and other guests may now see")
    [own] = client.user_photos(newcomer)["photos"]
    shown = client.ranking("x", "place-1", limit=100, **fit)["photos"]
    assert own["photo_id"] in [photo["photo_id"] for photo in shown]
    black = encoded(Image.new("RGB", (320, 240)), "JPEG")
    assert re.search("will not be shown: it (is too dark|looks blank)", said_of_upload(page, black))
    client.put_ratings([{"user_id": newcomer, "item_id": "place-1", "overall": 1}])
    eventually(lambda: "from guests who liked the place" in said_of_upload(page, image))
    client.delete_user(newcomer)


def test_the_site_sends_its_events_to_an_experiment(demo, page, tmp_path):
    installation = Installation(tmp_path, home=demo.home)
    methods = "--service", "photos", "--methods", "personal,cover"
    installation.run("experiments", "start", "first", *methods)

    def counted(name):
        summary = json.loads(installation.run("experiments", "report", "first", "--json").stdout)
        return sum(own[name] for own in summary["methods"].values())

    page.goto(demo.frontend)
    eventually(lambda: page.reload() and names(page) and counted("views"))
    page.locator("article h2 a").first.click()
    page.get_by_role("button", name="Book a table").click()
    eventually(lambda: counted("clicks") == counted("bookings") == 1)


def execute(page, operation):
    """None if nothing is sent, as when Swagger UI has drawn the form again and lost the file."""
    for field in operation.locator("input[type=file]").all():
        field.set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": drawing(2)})
    with suppress(BrowserTimeout):
        with page.expect_request(re.compile("/v1/|/healthz|/readyz"), timeout=3_000) as sent:
            operation.get_by_role("button", name="Execute").click()
        return sent.value.response()


@pytest.mark.parametrize("service", [0, 1], ids=["criteria", "photos"])
def test_every_example_in_the_docs_runs_from_the_printed_link(demo, page, service):
    page.goto(re.findall(r"http\S+/docs\S*", demo.output)[service])
    assert "palate_" not in page.url
    page.reload()
    expect(page.locator(".authorize.locked")).to_be_visible()
    operations = page.locator(".opblock").all()
    assert len(operations) > 15
    for operation in operations:
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Execute").wait_for()
        response = eventually(partial(execute, page, operation))
        assert response.ok, (response.url, response.text())
        may_be_empty = re.search("hidden|reports", response.url)
        if (
            response.status == 200
            and "json" in response.headers["content-type"]
            and not may_be_empty
        ):
            assert all(response.json().get(key, True) for key in ("items", "photos", "overview"))
            assert response.json().get("basis") != "fallback"
        operation.locator(".opblock-summary-control").click()
