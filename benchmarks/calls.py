"""Every client call, and so every route, one at a time, on a small real site and a large one."""

import statistics
from collections import defaultdict
from functools import partial

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.measuring import QUICK, show, timed
from benchmarks.mixed import IMAGES
from benchmarks.sites import LARGE, site
from benchmarks.traffic import Traffic
from palate.client import Client

ROUNDS = 3 if QUICK else 11


class Timing:
    """A client that notes how long each of its calls takes."""

    def __init__(self, client):
        self._client, self.seconds = client, defaultdict(list)

    def __getattr__(self, name):
        def call(*arguments, label="", **options):
            result, seconds = timed(partial(getattr(self._client, name), *arguments, **options))
            self.seconds[name, label].append(seconds)
            return result

        return call


def read_lists(client, traffic):
    user_id, item_id, item_ids = traffic.user(), traffic.item(), traffic.items[:50]
    client.page(user_id)
    client.recommendations(user_id)
    client.recommendations(user_id, limit=1_000, label="1,000 cards")
    client.similar(item_id, user_id=user_id)
    client.predictions(user_id, item_ids)
    client.utilities(user_id, item_ids)
    client.expectations(user_id)
    client.item_expectations(item_id)
    client.user_feedback(user_id)
    client.dashboard_restaurants()
    for service in ("criteria", "photos"):
        client.items(service)
        client.health(service)
        client.readiness(service)


def read_photos(client, traffic):
    user_id, item_id = traffic.author(), traffic.album()
    album_ids = [traffic.album() for _ in range(10)]
    client.explanations(user_id, album_ids)
    client.explanations(None, album_ids, label="for anyone")
    photos = client.ranking(user_id, item_id)["photos"]
    client.scores([(user_id, photo["photo_id"]) for photo in photos])
    client.group_ranking(item_id, group="likers", label="likers")
    client.group_ranking(item_id, group="everyone", label="everyone")
    client.user_photos(user_id)
    client.dashboard_photos(item_id)
    client.dashboard_album(item_id)
    client.dashboard_expectations(item_id)
    client.dashboard_export(item_id)
    client.dashboard_trial(item_id, IMAGES[0])


def write(client, traffic, number):
    user_id, item_id, album_id = f"passing-{number}", f"pop-up-{number}", traffic.album()
    client.put_items([{"item_id": item_id, "name": "Pop-up", "tags": ["Thai"]}])
    client.put_ratings([{"user_id": user_id, "item_id": item_id, "overall": 4}])
    client.put_ratings([traffic.rating()[2]["ratings"][0] for _ in range(1_000)], label="1,000")
    client.post_events(traffic.events()[2]["events"], label="100")
    photo_id = client.upload_photo(user_id, album_id, IMAGES[1 + number], rating=5)["photo_id"]
    url = client.photo(photo_id)["url"]
    client.image(url)
    client.image(url, width=320, label="narrowed")
    client.update_photo(photo_id, credit="A guest")
    client.dashboard_links(album_id, [photo_id])
    client.dashboard_pin(album_id, photo_id)
    client.dashboard_report(album_id, photo_id)
    client.reports()
    client.dismiss_report(photo_id)
    client.hidden_photos()
    client.delete_photo(photo_id)
    client.delete_rating(user_id, item_id)
    client.delete_user(user_id)
    client.delete_item(item_id)


def route_means(server, service):
    """In ms, by the service's own histogram. Every route must have been asked."""
    sums = defaultdict(float)
    for family in text_string_to_metric_families(server.get("/metrics").text):
        for name, labels, value, *_ in family.samples:
            sums[name, labels.get("route")] += value
    paths = server.get("/openapi.json").json()["paths"]
    routes = [f"{verb.upper()} {path}" for path in paths for verb in paths[path]]
    return {
        f"{service} {route}": 1e3
        * sums["palate_request_seconds_sum", route]
        / sums["palate_request_seconds_count", route]
        for route in routes
    }


def measure(name):
    with site(name) as installation:
        criteria, photos = installation.serve_both(processes=True)
        urls = {"criteria_url": criteria.url, "photos_url": photos.url}
        traffic = Traffic(installation)
        with Client(installation.write_key, **urls, timeout=120) as plain:
            client = Timing(plain)
            for number in range(ROUNDS):
                write(client, traffic, number)
                read_lists(client, traffic)
                read_photos(client, traffic)
                for method, path, fields in (traffic.top_ten(), traffic.similar()):
                    criteria.ask(method, path, **fields)  # the client sends these as POST
        for server in (criteria, photos):
            server.get("/metrics")
        routes = route_means(criteria, "criteria") | route_means(photos, "photos")
    offered = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    assert {name for name, _ in client.seconds} == offered
    calls = {
        ", ".join(filter(None, call)): 1e3 * statistics.median(seconds)
        for call, seconds in client.seconds.items()
    }
    return calls, routes


def main():
    titles = "Client calls, median ms", "Routes, mean ms in the service, first calls included"
    for title, small, large in zip(titles, measure("small"), measure(LARGE), strict=True):
        rows = ([name, f"{small[name]:.1f}", f"{large[name]:.1f}"] for name in small)
        show(title, ["", "small", LARGE], *rows)


if __name__ == "__main__":
    main()
