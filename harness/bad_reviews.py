"""What one-star and five-star ratings do to a running service's lists."""

import numpy as np

from palate_criteria.storage.dataset import Dataset

NEAREST = 5


def everything(server, user_id="stranger"):
    return server.recommended(user_id, limit=1000)


def rate_in_numbers(server, item_id, stars, count):
    """By new users, on every criterion. Returns their ids."""
    criteria = server.ask("GET", "/v1/expectations", user_id="stranger")["expectations"]
    rating = {"item_id": item_id, "overall": stars, "criteria": dict.fromkeys(criteria, stars)}
    user_ids = [f"{item_id}-guest-{number}" for number in range(count)]
    server.ask("PUT", "/v1/ratings", ratings=[rating | {"user_id": user} for user in user_ids])
    return user_ids


def rank_of(server, item_id):
    return everything(server).index(item_id) + 1


def lifts(installation, server, item_ids):
    """For each item, the ranks by which a newcomer's one star, and five, lift its nearest places.

    Those are the places whose raters are most like its own, by cosine.
    """
    data = Dataset.read(installation.home.database)
    rated = data.feedback.targets.matrix().toarray()
    rated /= np.linalg.norm(rated, axis=0)
    before, found = everything(server), []
    for item_id in item_ids:
        likeness = rated[:, data.item_ids.index(item_id)] @ rated
        nearest = [data.item_ids[item] for item in np.argsort(-likeness)[1 : NEAREST + 1]]
        others = [other for other in before if other != item_id]
        found.append([])
        for stars in (1, 5):
            (user_id,) = rate_in_numbers(server, item_id, stars, 1)
            after = everything(server, user_id)
            found[-1].append(np.mean([others.index(near) - after.index(near) for near in nearest]))
            server.ask("DELETE", "/v1/users", user_id=user_id)
    return np.array(found)
