"""Exporting a torch network of images to ONNX."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from torch import nn

from palate_photos.vision.runtime import onnxruntime


def export_network(network: nn.Module, side: int, int8: bool) -> bytes:
    """The graph of a network that takes (batch, side, side, 3) bytes, as its input `pixels`."""
    # An example batch of one would freeze that size.
    example = torch.zeros(2, side, side, 3, dtype=torch.uint8)
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            path = Path(folder, "network.onnx")
            torch.onnx.export(
                network,
                (example,),
                path,
                input_names=["pixels"],
                output_names=["features"],
                dynamic_shapes=({0: "batch"},),
                external_data=False,
                verbose=False,
            )
            if int8:
                _quantise(path)
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def _quantise(path: Path) -> None:
    onnxruntime()
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(path)
    del model.graph.value_info[:]  # the quantiser infers shapes itself and rejects these
    # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
    quantize_dynamic(
        model, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
    )
