"""The towers, heads and group sums as ONNX graphs."""

from typing import Any

import ndonnx as ndx
import numpy as np
import onnx
from onnx import numpy_helper, parser
from torch import Tensor

from palate_photos.models.elvis import WIDTH, Elvis
from palate_photos.models.taste import Taste


def _graph(signature: str, body: str, **constants: Any) -> bytes:
    model = parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 18]> palate {signature} {{ {body} }}'
    )
    for name, value in constants.items():
        array = np.asarray(value.detach().cpu() if isinstance(value, Tensor) else value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content


def _heads(name: str, logits: str, **constants: Any) -> dict[str, bytes]:
    """A model's ONNX graphs for Pr(u, f) and for φ, by name.

    `logits` turns `users` and `photos` into `raw`, of (users, photos).
    """
    scored = f"{logits} shifted = Add(raw, bias) probabilities = Sigmoid(shifted)"
    inputs = "float[U, D] users, float[P, D] photos"
    return {
        f"{name}-head": _graph(f"({inputs}) => (float[U, P] probabilities)", scored, **constants),
        f"{name}-phi": _graph(
            "(float[N, D] tower, int64[U] members, float[P, D] photos) => (float[P] phi)",
            f"users = Gather(tower, members) {scored} "
            "phi = ReduceSum<keepdims = 0>(probabilities, first_axis)",
            first_axis=[0],
            **constants,
        ),
    }


def elvis_graphs(network: Elvis) -> dict[str, bytes]:
    hidden, output = network.hidden, network.output
    projection = {"weight": network.projection.weight.T, "offset": network.projection.bias}
    return {
        "elvis-user": _graph(
            "(int64[N] users) => (float[N, D] vectors)",
            "e = Gather(embedding, users) r = Relu(e) vectors = Gemm(r, mix, mix_bias)",
            embedding=network.embedding.weight,
            mix=hidden.weight[:, :WIDTH].T,
            mix_bias=hidden.bias,
        ),
        "elvis-photo": _graph(
            "(float[N, F] features) => (float[N, D] vectors)",
            "p = Gemm(features, weight, offset) r = Relu(p) vectors = MatMul(r, mix)",
            mix=hidden.weight[:, WIDTH:].T,
            **projection,
        ),
        "elvis-plain": _graph(
            "(int64[N] users, float[N, F] features) => (float[N, 1] probabilities)",
            "e = Gather(embedding, users) p = Gemm(features, weight, offset) "
            "joined = Concat<axis = 1>(e, p) r = Relu(joined) h = Gemm(r, mix, mix_bias) "
            "active = Relu(h) logits = Gemm(active, out, bias) probabilities = Sigmoid(logits)",
            embedding=network.embedding.weight,
            mix=hidden.weight.T,
            mix_bias=hidden.bias,
            out=output.weight.T,
            bias=output.bias,
            **projection,
        ),
        **_heads(
            "elvis",
            "spread = Unsqueeze(users, second_axis) h = Add(spread, photos) active = Relu(h) "
            "column = MatMul(active, out) raw = Squeeze(column, third_axis)",
            second_axis=[1],
            third_axis=[2],
            out=output.weight.T,
            bias=output.bias,
        ),
    }


def _traced(inputs: dict[str, ndx.Array], outputs: dict[str, ndx.Array]) -> bytes:
    content: bytes = ndx.build(inputs, outputs).SerializeToString()
    return content


def taste_graphs(taste: Taste) -> dict[str, bytes]:
    feature_count, width = taste.projection.shape
    features = ndx.argument(shape=("N", feature_count), dtype=ndx.float32)
    items = ndx.argument(shape=("N",), dtype=ndx.int64)
    photos = ndx.argument(shape=("N", width), dtype=ndx.float32)
    photo_count = ndx.astype(photos.dynamic_shape[0], ndx.float32)
    user = ndx.sum(photos, axis=0) * taste.user_scale(photo_count)
    vectors = taste.photo_vectors(features, items)
    return {
        "taste-user": _traced({"photos": photos}, {"vector": user}),
        "taste-photo": _traced({"features": features, "items": items}, {"vectors": vectors}),
        **_heads(
            "taste", "across = Transpose(photos) raw = MatMul(users, across)", bias=taste.bias
        ),
    }
