"""φ over many users: the fused kernel on several cores, or ONNX tiles on a GPU."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock

import numpy as np

from palate.arrays import Floats, Ints
from palate.web.limits.executor import yield_to_requests
from palate_photos.models.heads import Head
from palate_photos.vision.runtime import CUDA, Session, onnxruntime

# Fixed pieces, so that the sum is the same on any number of cores.
_PIECE = 4_096
# A tile's users × photos × width tensor has at most this many numbers.
_TILE_NUMBERS = {True: 1 << 25, False: 1 << 18}
# However many requests there are, the device holds one tile.
_ONE_TILE = Lock()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "phi", yield_to_requests)


def fused_phi(head: Head, users: Floats, members: Ints, photos: Floats, threads: int) -> Floats:
    pieces = [members[start : start + _PIECE] for start in range(0, len(members), _PIECE)]
    apply = _pool(threads).map if threads > 1 and len(pieces) > 1 else map
    sums = apply(lambda piece: head.phi(users, piece, photos), pieces)
    return np.asarray(sum(sums, np.zeros(len(photos))))


class TiledPhi:
    """Computes φ with an ONNX graph, one tile of users at a time.

    The user tower is copied to the device once; a call sends only row numbers and photos.
    """

    def __init__(self, graph: bytes, users: Floats, provider: str) -> None:
        self._session = Session(graph, provider)
        self._on_gpu = self._session.provider == CUDA
        device = "cuda" if self._on_gpu else "cpu"
        self._tower = onnxruntime().OrtValue.ortvalue_from_numpy(users, device, 0)

    def __call__(self, members: Ints, photos: Floats) -> Floats:
        sums = np.zeros(len(photos))
        size = max(1, _TILE_NUMBERS[self._on_gpu] // max(photos.size, 1))
        for start in range(0, len(members), size):
            binding = self._session.raw.io_binding()
            binding.bind_ortvalue_input("tower", self._tower)
            tile = members[start : start + size].astype(np.int64)
            binding.bind_cpu_input("members", tile)
            binding.bind_cpu_input("photos", photos)
            binding.bind_output("phi")
            with _ONE_TILE:
                self._session.raw.run_with_iobinding(binding)
            sums += binding.copy_outputs_to_cpu()[0]
        return sums
