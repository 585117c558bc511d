"""An owner's groups are the same whether a replica followed each upload or has just started."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from harness.data import drawing
from palate_photos.dashboard.cohorts import cohorts
from palate_photos.dashboard.contrast import welch_p
from palate_photos.dashboard.queues import first_arrivals
from palate_photos.dashboard.town import EVERYONE, town_queues
from palate_photos.serving.index import photos_replica


def test_queues_that_grew_at_the_back(install):
    installation = install(with_town=True)
    photos = installation.serve("photos")
    for number in range(12):
        user_id = f"new {number % 9}" if number % 4 else f"diner-{number + 1}"
        photos.upload(user_id, f"place-{1 + number % 3}", drawing(number, number % 4))
        photos.ask("GET", "/v1/dashboard/photos", item_id="place-1")
    photos.ask("DELETE", "/v1/users", user_id="new 5")
    followed = photos.app.state.context.replica.current
    fresh = photos_replica(installation.home).snapshot()
    album = followed.albums["place-1"]
    queue = town_queues(followed, album.city)[EVERYONE].queue
    (departed,) = followed.departed.by_user.values()
    plain = first_arrivals([*followed.city_photos(album.city), *departed])
    assert [queue[place] for place in range(len(queue))] == plain
    assert [queue.place_of(guest.user_id) for guest in plain] == list(range(len(plain)))
    first, second = (
        {name: own.means(index, its).tolist() for name, own in cohorts(index, its).items()}
        for index, its in ((followed, album), (fresh, fresh.albums["place-1"]))
    )
    assert first == second
    assert len(first) > 3


def test_welchs_test_equals_scipys():
    random = np.random.default_rng(0)
    first, second = random.normal(0, 1, (9, 6)), random.normal(1, 2, (14, 6))
    first[0, :3] = second[2, 2:] = np.nan
    expected = ttest_ind(first, second, equal_var=False, nan_policy="omit").pvalue
    assert welch_p(first, second) == pytest.approx(expected)
