"""The teacher: SigLIP (Zhai et al., 2023) as an ONNX graph that scores an image against prompts."""

import numpy as np
from PIL import Image

from palate.arrays import Floats
from palate_photos.vision.prompts import PROMPTS_HASH
from palate_photos.vision.runtime import Session

TEACHER_SIDE = 224
TEACHER_KEY = f"backbones/siglip-{PROMPTS_HASH}-int8.onnx"


class Teacher:
    """Scores images with SigLIP, on the CPU since CUDA has no kernels for an int8 graph."""

    def __init__(self, graph: bytes) -> None:
        self._session = Session(graph)

    def __call__(self, image: Image.Image) -> Floats:
        """One image's logit for each prompt. In a batch, int8 lets one image move another's."""
        square = image.resize((TEACHER_SIDE, TEACHER_SIDE), Image.Resampling.BICUBIC)
        scores: Floats = self._session(pixels=np.asarray(square)[None])[0]
        return scores
