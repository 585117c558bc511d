"""ELVis as `train` publishes it against longer training, on generated vectors of London's size."""

import sys

from benchmarks.cities import LONDON
from benchmarks.measuring import show, timed
from palate.settings import Settings
from palate_photos.evaluation.protocol import random_splits
from palate_photos.models.elvis import Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.networks import train_network
from palate_photos.models.ranks import rank_held_out
from palate_photos.training.tuning import default_settings, torch_device, tune_taste


def main(*epoch_counts):
    photos = generate_photos(LONDON.users, LONDON.items, LONDON.photos, 1_536)
    ((split, test),) = random_splits(photos, 1, 0)
    device, start = torch_device(Settings()), tune_taste(split).final

    def row(epochs):
        settings = default_settings(len(photos), device, 0, epochs)
        network, seconds = timed(
            lambda: train_network(Elvis, photos, split.train, settings, start=start)
        )
        auc = rank_held_out(network.towers(photos), photos, split.train, test).mean_auc
        return [epochs or f"{settings.epochs}, the default", f"{auc:.4f}", f"{seconds:.0f}"]

    show("ELVis at London's size", ["Epochs", "AUC", "Seconds"], *map(row, epoch_counts))


if __name__ == "__main__":
    main(None, *map(int, sys.argv[1:] or [40]))
