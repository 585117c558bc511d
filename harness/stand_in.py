"""Small stand-ins for DINOv2 and for the teacher, so that most tests download nothing."""

import numpy as np
from onnx import numpy_helper, parser
from PIL import Image, ImageStat

from palate_photos.storage.contents import digest_of
from palate_photos.storage.teacher_scores import store_scores
from palate_photos.vision.prompts import APPEAL_PROMPTS, PROMPTS, SUBJECT_PROMPTS
from palate_photos.vision.space import BACKBONES, DEFAULT_BACKBONE, FeatureSpace
from palate_photos.vision.teacher import TEACHER_KEY

_CELLS = 8
_HIDDEN = 32


def install_stand_in(store):
    """Random projections of an image's coarse colours and edges, where the backbone would be."""
    backbone, random = BACKBONES[DEFAULT_BACKBONE], np.random.default_rng(0)
    cell = [backbone.side // _CELLS] * 2
    model = parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> '
        "stand_in (uint8[N, S, S, 3] pixels) => (float[N, F] features) {"
        "numbers = Cast<to = 1>(pixels) planes = Transpose<perm = [0, 3, 1, 2]>(numbers) "
        f"cells = AveragePool<kernel_shape = {cell}, strides = {cell}>(planes) "
        "smooth = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(planes) "
        "detail = Sub(planes, smooth) size = Abs(detail) "
        f"busy = AveragePool<kernel_shape = {cell}, strides = {cell}>(size) "
        "lifted = Add(busy, floor) edges = Log(lifted) edge_row = Flatten(edges) "
        "row = Flatten(cells) colour = MatMul(row, narrow) "
        "texture = MatMul(edge_row, narrow_edges) "
        "hidden = Concat<axis = 1>(colour, texture) features = MatMul(hidden, widen) }"
    )
    weights = {
        "floor": np.array([0.3]),
        "narrow": random.normal(0, 1e-3, (3 * _CELLS**2, _HIDDEN)),
        "narrow_edges": random.normal(0.02, 0.07, (3 * _CELLS**2, _HIDDEN)),
        "widen": random.normal(0, 1, (2 * _HIDDEN, sum(backbone.blocks.values()))),
    }
    weights["widen"][_HIDDEN:, : backbone.blocks["content"]] = 0  # edges are look, not content
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(array.astype(np.float32), name))
    space = FeatureSpace.of_backbone(DEFAULT_BACKBONE, int8=True)
    store.put(space.graph_key, model.SerializeToString())


def install_stand_in_teacher(store, subject):
    """A teacher that gives every image the one subject."""
    scores = np.zeros((1, len(PROMPTS)), np.float32)
    scores[0, PROMPTS.index(SUBJECT_PROMPTS[subject][0])] = 10
    model = parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> '
        "teacher (uint8[N, S, S, 3] pixels) => (float[1, P] scores) { scores = Identity(fixed) }"
    )
    model.graph.initializer.append(numpy_helper.from_array(scores, "fixed"))
    store.put(TEACHER_KEY, model.SerializeToString())


def teach_drawings(home, folder):
    """Cached scores for the town's imported drawings: the subject drawn, and brighter is better."""
    space, scores = FeatureSpace.of_backbone(DEFAULT_BACKBONE, int8=True), {}
    for path in folder.glob("*.jpg"):
        with Image.open(path) as image:
            own = np.zeros(len(PROMPTS))
            own[PROMPTS.index(SUBJECT_PROMPTS[image.info["comment"].decode()][0])] = 10
            own[PROMPTS.index(APPEAL_PROMPTS[0][0])] = (
                ImageStat.Stat(image.convert("L")).mean[0] / 8
            )
        scores[digest_of(space, path.read_bytes())] = own
    with home.database.write("photos") as write:
        store_scores(write, scores)
