"""What the feature vectors mean. The first import records it."""

from dataclasses import dataclass
from typing import Self

from palate.errors import BadInput
from palate_photos.vision.style import STYLE_SIZE

VECTORS = "vectors"
DEFAULT_BACKBONE = "dinov2-small"


@dataclass(frozen=True)
class Backbone:
    """A pretrained network. `revision` pins its weights, from which all stored features came."""

    timm_name: str
    revision: str
    side: int
    blocks: dict[str, int]
    is_transformer: bool


# `content` is the backbone's usual output. `look` comes from a transformer's middle layers,
# which keep light, texture and viewpoint after the last layer has discarded them.
BACKBONES = {
    DEFAULT_BACKBONE: Backbone(
        "vit_small_patch14_dinov2.lvd142m",
        "4610ca143709d58a633b6397a74412c2c3842454",
        224,
        {"content": 384, "look": 768},
        True,
    ),
    "inception-resnet-v2": Backbone(
        "inception_resnet_v2.tf_in1k",
        "836b07d7d599da247de92f148c7a07fda18afced",
        299,
        {"content": 1536},
        False,
    ),
}


@dataclass(frozen=True)
class FeatureSpace:
    """The kind of feature vector that an installation stores: backbone, precision and layout.

    `blocks` gives the name and width of each part of a vector, in order.
    """

    backbone: str
    precision: str
    blocks: dict[str, int]

    @classmethod
    def of_backbone(cls, name: str, int8: bool) -> Self:
        if name not in BACKBONES:
            raise BadInput(f"--backbone {name}: the choices are {', '.join(BACKBONES)}")
        precision = "int8" if int8 and BACKBONES[name].is_transformer else "float32"
        return cls(name, precision, BACKBONES[name].blocks | {"style": STYLE_SIZE})

    @classmethod
    def of_vectors(cls, width: int) -> Self:
        return cls(VECTORS, "float32", {"content": width})

    @property
    def width(self) -> int:
        return sum(self.blocks.values())

    @property
    def has_images(self) -> bool:
        return self.backbone != VECTORS

    @property
    def graph_key(self) -> str:
        return f"backbones/{self.backbone}-{self.precision}.onnx"

    def __str__(self) -> str:
        if self.has_images:
            return f"images through {self.backbone} ({self.precision})"
        return f"vectors of {self.width} numbers"
