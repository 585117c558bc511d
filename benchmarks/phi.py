"""Group and single rankings against the plain ELVis graph, on the same random weights."""

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.measuring import QUICK, best_seconds, show
from palate_photos.models.elvis import WIDTH, Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.taste import Taste
from palate_photos.serving.summation import TiledPhi, fused_phi
from palate_photos.training.graphs import elvis_graphs, taste_graphs
from palate_photos.vision.runtime import CPU, CUDA, Session, choose_provider

USERS, PHOTOS, FEATURES = 10_000 if QUICK else 100_000, 36, 1_536
# Users a call. The plain graph is given its best of these.
PLAIN_BATCHES = (4, 16, 64, 256)


def plain_phi(session, users, features, batch):
    tiled, sums = np.tile(features, (batch, 1)), np.zeros(PHOTOS)
    for start in range(0, len(users), batch):
        repeated = np.repeat(users[start : start + batch], PHOTOS)
        sums += session(users=repeated, features=tiled[: len(repeated)]).reshape(-1, PHOTOS).sum(0)
    return sums


def core_peak():
    """Operations a second in a large float32 matrix product, the most that this core delivers."""
    square = np.random.default_rng(0).random((2048, 2048), np.float32)
    return 2 * 2048**3 / best_seconds(lambda: square @ square, rounds=5)[0]


def main():
    threadpool_limits(1)
    torch.manual_seed(0)
    photos = generate_photos(500, 20, 2_000, FEATURES)
    network, features, members = (
        Elvis(USERS, FEATURES).eval(),
        photos.features[:PHOTOS],
        np.arange(USERS),
    )
    graphs, head = elvis_graphs(network), network.head()
    users = Session(graphs["elvis-user"])(users=members)
    album = Session(graphs["elvis-photo"])(features=features)
    model = Taste.fit(photos, np.arange(2_000))
    taste = model.towers(photos, np.arange(2_000))
    tastes = taste.users[members % 500]
    plain = Session(graphs["elvis-plain"], CPU)

    trials = [lambda b=b: plain_phi(plain, members[:1024], features, b) for b in PLAIN_BATCHES]
    batch = PLAIN_BATCHES[np.argmin(best_seconds(*trials, rounds=2))]
    sums = []
    (slow,) = best_seconds(
        lambda: sums.append(plain_phi(plain, members, features, batch)), rounds=1
    )
    works = {
        "ELVis, one core": lambda: fused_phi(head, users, members, album, 1),
        "ELVis, two cores": lambda: fused_phi(head, users, members, album, 2),
        "taste, one core": lambda: fused_phi(taste.head, tastes, members, taste.photos[:PHOTOS], 1),
    }
    if choose_provider("auto") == CUDA:
        on_gpu = TiledPhi(graphs["elvis-phi"], users, CUDA)
        taste_on_gpu = TiledPhi(taste_graphs(model)["taste-phi"], tastes, CUDA)
        works["ELVis, GPU"] = lambda: on_gpu(members, album)
        works["taste, GPU"] = lambda: taste_on_gpu(members, taste.photos[:PHOTOS])
    seconds = dict(zip(works, best_seconds(*works.values(), rounds=30), strict=True))
    error = max(
        np.abs(work() / sums[0] - 1).max() for name, work in works.items() if "ELVis" in name
    )
    one = seconds["ELVis, one core"]
    share = 2 * WIDTH * USERS * PHOTOS / one / core_peak()  # multiply and add; the max is extra
    show(
        f"φ for {USERS:,} users and {PHOTOS} photos",
        ["Path", "ms", "Times the plain graph", "Times ELVis on one core"],
        ["Plain graph, one core", f"{slow * 1e3:.0f}", 1, ""],
        *([n, f"{s * 1e3:.1f}", f"{slow / s:.0f}", f"{one / s:.2f}"] for n, s in seconds.items()),
        note=f"Largest relative error {error:.1e}. ELVis on one core: {share:.0%} of the peak.",
    )

    user = np.full(PHOTOS, 7)
    slow, fast = best_seconds(
        lambda: [np.argsort(-plain(users=user, features=features)[:, 0]) for _ in range(500)],
        lambda: [np.argsort(-head.probabilities(users[7], album)) for _ in range(500)],
    )
    show(
        "One user's ranking",
        ["Plain, µs", "Split, µs", "Ratio"],
        [f"{slow * 2e3:.0f}", f"{fast * 2e3:.1f}", f"{slow / fast:.0f}"],
    )


if __name__ == "__main__":
    main()
