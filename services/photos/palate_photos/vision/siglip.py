"""Downloading SigLIP and exporting it as the teacher, with the prompts built in."""

from pathlib import Path
from typing import Any

import open_clip
import torch
from huggingface_hub import snapshot_download
from tokenizers import Padding, Tokenizer
from torch import Tensor, nn

from palate.errors import Unavailable
from palate_photos.vision.exporting import export_network
from palate_photos.vision.prompts import PROMPTS
from palate_photos.vision.teacher import TEACHER_SIDE

_REPOSITORY = "timm/ViT-B-16-SigLIP"
# Stored scores are of these weights. Other weights need another `PROMPTS_HASH`.
_REVISION = "41f575766f40e752fdd1383e9565b7f02388c1c4"
_FILES = ["open_clip_config.json", "open_clip_model.safetensors", "tokenizer.json"]
# SigLIP reads a prompt at its last position, after padding with the end-of-text token.
_END_OF_TEXT = 1


class _Scorer(nn.Module):
    """SigLIP with the prompts built in: (batch, side, side, 3) bytes → (batch, prompts) logits."""

    prompts: Tensor

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        padding = Padding(pad_id=_END_OF_TEXT, length=model.context_length)
        tokens = torch.tensor([tokenizer.encode(text, padding=padding).ids for text in PROMPTS])
        with torch.no_grad():
            prompts = model.eval().encode_text(tokens, normalize=True) * model.logit_scale.exp()
        self.register_buffer("prompts", prompts)
        self.image_tower = model.visual
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        images = pixels.float().permute(0, 3, 1, 2) / 127.5 - 1
        vectors = nn.functional.normalize(self.image_tower(images))
        # Not a matrix product, which would be quantised.
        return (vectors[:, None] * self.prompts).sum(2)


def export_teacher(folder: Path | None) -> bytes:
    return export_network(load_scorer(folder), TEACHER_SIDE, int8=True)


def load_scorer(folder: Path | None) -> nn.Module:
    """Load SigLIP from a folder with the repository's files, or else from Hugging Face."""
    try:
        if folder is None:
            folder = Path(snapshot_download(_REPOSITORY, revision=_REVISION, allow_patterns=_FILES))
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise FileNotFoundError(f"{folder} lacks {', '.join(missing)}")
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        return _Scorer(open_clip.create_model(f"local-dir:{folder}"), tokenizer)
    except Exception as error:  # the three libraries' errors share no base
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"could not load {_REPOSITORY}: {cause}") from error
