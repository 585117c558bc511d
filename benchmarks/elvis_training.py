"""ELVis's training against the paper's pair-by-pair loop, on generated vectors."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.measuring import QUICK, show, timed
from palate.settings import Settings
from palate_photos.models.elvis import Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.networks import NetworkSettings, linear_cosine, train_network
from palate_photos.models.ranks import rank_held_out
from palate_photos.models.sampling import NEGATIVES, draw_negatives
from palate_photos.training.tuning import torch_device

SETTINGS = NetworkSettings(epochs=2) if QUICK else NetworkSettings()


def pair_by_pair(photos, train):
    """Each positive 20 times against 20 fixed negatives, every pair through the whole network.

    It has the same optimisers, rates, steps and standardised features as ours.
    """
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    negatives, _ = draw_negatives(photos.users[train], photos.items[train], random)
    rows = torch.tensor(np.concatenate([np.repeat(train, NEGATIVES), train[negatives].ravel()]))
    users = torch.tensor(np.tile(np.repeat(photos.users[train], NEGATIVES), 2))
    labels = (torch.arange(len(rows)) < len(rows) // 2).float()
    network, features = (
        Elvis(photos.user_count, photos.features.shape[1]),
        torch.tensor(photos.features),
    )
    dense = [p for p in network.parameters() if p is not network.embedding.weight]
    optimisers = {
        torch.optim.Adam(dense, fused=True): 1,
        torch.optim.SparseAdam([network.embedding.weight]): network.embedding_boost,
    }
    size = 2 * NEGATIVES * SETTINGS.batch
    batches = [b for _ in range(SETTINGS.epochs) for b in torch.randperm(len(rows)).split(size)]
    for step, batch in enumerate(batches):
        for part in batch.split(2048):  # pieces that fit the cache run faster
            logits = network(users[part], features[rows[part]])
            loss = binary_cross_entropy_with_logits(logits, labels[part], reduction="sum")
            (loss / len(batch)).backward()
        for optimiser, boost in optimisers.items():
            rate = SETTINGS.learning_rate * boost * linear_cosine(step / len(batches))
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
    return network.eval()


def main():
    device = torch_device(Settings())
    photos = generate_photos(
        *(count // (3 if QUICK else 1) for count in (1_000, 200, 9_000)), 1_536
    )
    train, test = photos.hold_out(np.arange(len(photos)), 0)
    photos.features[:] = (photos.features - photos.features[train].mean(0)) / photos.features[
        train
    ].std(0)
    train_network(
        Elvis, photos, train[:600], SETTINGS.model_copy(update={"device": device})
    )  # warm up
    works = {
        "Pair by pair": lambda: pair_by_pair(photos, train),
        "Towers once a batch": lambda: train_network(Elvis, photos, train, SETTINGS),
    }
    if device == "cuda":
        on_gpu = SETTINGS.model_copy(update={"device": device})
        works["The same, GPU"] = lambda: train_network(Elvis, photos, train, on_gpu)
    results = {name: timed(work) for name, work in works.items()}
    slow = results["Pair by pair"][1]
    show(
        f"ELVis, {len(train):,} photos, {SETTINGS.epochs} epochs, "
        f"{torch.get_num_threads()} threads",
        ["Loop", "Seconds", "Ratio", "Held-out AUC"],
        *(
            [name, f"{seconds:.1f}", f"{slow / seconds:.1f}", f"{ranks.mean_auc:.4f}"]
            for name, (network, seconds) in results.items()
            for ranks in [rank_held_out(network.towers(photos), photos, train, test)]
        ),
    )


if __name__ == "__main__":
    main()
