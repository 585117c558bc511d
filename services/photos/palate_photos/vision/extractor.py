"""The one path from pixels to features, for imports, cluster workers and uploads alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from palate.arrays import Floats
from palate.errors import BadInput
from palate.settings import Device
from palate_photos.vision.images import check_bytes, decode, encode
from palate_photos.vision.runtime import CPU, CUDA, Session, choose_provider
from palate_photos.vision.space import BACKBONES, FeatureSpace
from palate_photos.vision.style import style_of


@dataclass(frozen=True)
class Extracted:
    vector: Floats
    web_image: bytes | None


def read_image_file(path: Path) -> bytes:
    try:
        if not path.is_file():  # also keeps out devices and pipes, which never end
            raise BadInput("there is no such file")
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"the file cannot be read: {error.strerror}") from error


class Extractor:
    def __init__(self, space: FeatureSpace, graph: bytes, device: Device) -> None:
        self._side = BACKBONES[space.backbone].side
        # CUDA has no kernels for the int8 graph.
        self._session = Session(
            graph, CPU if space.precision == "int8" else choose_provider(device)
        )
        # int8 takes its scale from the whole batch, so a photo's neighbours would change it.
        self._batched = self._session.provider == CUDA

    def __call__(self, paths: Sequence[Path]) -> list[Extracted | str]:
        """For each file, its features or the reason that it has none."""
        decoded: list[Image.Image | str] = []
        for path in paths:
            try:
                decoded.append(decode(read_image_file(path)))
            except BadInput as error:
                decoded.append(str(error))
        done = iter(self.extract([image for image in decoded if not isinstance(image, str)]))
        return [image if isinstance(image, str) else next(done) for image in decoded]

    def extract(self, images: Sequence[Image.Image]) -> list[Extracted]:
        pairs = zip(self.vectors(images), images, strict=True)
        return [Extracted(vector, encode(image)) for vector, image in pairs]

    def vectors(self, images: Sequence[Image.Image]) -> list[Floats]:
        if not images:
            return []
        squares = [image.resize((self._side,) * 2, Image.Resampling.BICUBIC) for image in images]
        pixels = np.stack([np.asarray(square) for square in squares])
        batches = [pixels] if self._batched else pixels[:, None]
        deep = np.concatenate([self._session(pixels=batch) for batch in batches])
        return [
            np.concatenate([vector, style_of(square)])
            for vector, square in zip(deep, squares, strict=True)
        ]
