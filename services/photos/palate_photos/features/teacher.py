"""SigLIP (Zhai et al., 2023), which scores images against prompts. Only training uses it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from tokenizers import Padding, Tokenizer

from palate.arrays import Floats
from palate.errors import Unavailable
from palate_photos.features.prompts import PROMPTS

_REPOSITORY = "timm/ViT-B-16-SigLIP"
_FILES = ["open_clip_config.json", "open_clip_model.safetensors", "tokenizer.json"]
_SIDE = 224
# SigLIP reads a prompt at its last position, after padding with the end-of-text token.
_END_OF_TEXT = 1


class Teacher:
    def __init__(self, folder: Path | None, device: str) -> None:
        """From a folder with the repository's files, or else from Hugging Face."""
        try:
            folder = folder or Path(snapshot_download(_REPOSITORY, allow_patterns=_FILES))
            if missing := [name for name in _FILES if not (folder / name).is_file()]:
                raise FileNotFoundError(f"{folder} lacks {', '.join(missing)}")
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            model: Any = open_clip.create_model(f"local-dir:{folder}")
        except Exception as error:  # the three libraries' errors share no base
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"could not load {_REPOSITORY}: {cause}") from error
        self._device = device
        # Three times as fast where the processor has it, and slower than float32 where not.
        is_quick = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._precision = torch.bfloat16 if is_quick else torch.float32
        padding = Padding(pad_id=_END_OF_TEXT, length=model.context_length)
        tokens = torch.tensor([tokenizer.encode(text, padding=padding).ids for text in PROMPTS])
        with torch.no_grad():
            self._prompts = (
                model.eval().encode_text(tokens, normalize=True) * model.logit_scale.exp()
            )
        self._network = model.visual.to(device, self._precision)

    @torch.inference_mode()
    def __call__(self, images: Sequence[Image.Image]) -> Floats:
        """(images, prompts) logits."""
        squares = [image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC) for image in images]
        pixels = torch.from_numpy(np.array(squares)).permute(0, 3, 1, 2) / 127.5 - 1
        vectors = self._network(pixels.to(self._device, self._precision)).float().cpu()
        scores: Floats = (torch.nn.functional.normalize(vectors) @ self._prompts.T).numpy()
        return scores
