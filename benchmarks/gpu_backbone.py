"""The backbone on a GPU against one CPU core. Random weights: only the speed is of interest."""

import numpy as np

from benchmarks.measuring import best_seconds, show
from palate_photos.vision.backbones import export_backbone
from palate_photos.vision.runtime import CPU, Session, choose_provider
from palate_photos.vision.space import DEFAULT_BACKBONE, FeatureSpace


def main():
    pixels = np.random.default_rng(0).integers(0, 256, (16, 224, 224, 3), np.uint8)
    cpu, gpu = (
        Session(export_backbone(FeatureSpace.of_backbone(DEFAULT_BACKBONE, int8), False), provider)
        for int8, provider in ((True, CPU), (False, choose_provider("cuda")))
    )
    slow, fast = best_seconds(
        lambda: [cpu(pixels=one[None]) for one in pixels], lambda: gpu(pixels=pixels)
    )
    show(
        "DINOv2-small, photos a second",
        ["int8, one core", f"float32, {gpu.provider}", "Ratio"],
        [f"{16 / slow:.0f}", f"{16 / fast:.0f}", f"{slow / fast:.0f}"],
    )


if __name__ == "__main__":
    main()
