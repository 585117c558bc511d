"""Downloading a pretrained backbone and exporting it to ONNX, once."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from palate.errors import Unavailable
from palate_photos.vision.exporting import export_network
from palate_photos.vision.space import BACKBONES, Backbone, FeatureSpace

_CLASS_TOKEN_BLOCKS = range(6, 10)
_PATCH_BLOCKS = range(4, 8)


class Pooled(nn.Module):
    """A backbone that maps (batch, side, side, 3) bytes to (batch, content + look) features."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, backbone: Backbone, pretrained: bool = True) -> None:
        super().__init__()
        size = {"img_size": backbone.side} if backbone.is_transformer else {}
        source = {"hf_hub_id": f"timm/{backbone.timm_name}@{backbone.revision}"}
        self.network: Any = timm.create_model(
            backbone.timm_name, pretrained, pretrained_cfg_overlay=source, num_classes=0, **size
        )
        self._is_transformer = backbone.is_transformer
        self.register_buffer("mean", 255 * torch.tensor(self.network.pretrained_cfg["mean"]))
        self.register_buffer("deviation", 255 * torch.tensor(self.network.pretrained_cfg["std"]))
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        images = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        if not self._is_transformer:
            content: Tensor = self.network(images)
            return content
        blocks = sorted({*_CLASS_TOKEN_BLOCKS, *_PATCH_BLOCKS})
        last, middle = self.network.forward_intermediates(
            images, indices=blocks, return_prefix_tokens=True, output_fmt="NLC"
        )
        layers = dict(zip(blocks, middle, strict=True))
        tokens = [_normalised(layers[block][1][:, 0]) for block in _CLASS_TOKEN_BLOCKS]
        patches = [_normalised(layers[block][0]).mean(1) for block in _PATCH_BLOCKS]
        return torch.cat([last[:, 0], torch.stack(tokens).mean(0), torch.stack(patches).mean(0)], 1)


def _normalised(tokens: Tensor) -> Tensor:
    return nn.functional.layer_norm(tokens, tokens.shape[-1:])


def export_backbone(space: FeatureSpace, pretrained: bool = True) -> bytes:
    backbone = BACKBONES[space.backbone]
    try:
        network = Pooled(backbone, pretrained)
    except OSError as error:
        raise Unavailable(f"could not download timm/{backbone.timm_name}: {error}") from error
    return export_network(network, backbone.side, int8=space.precision == "int8")
