"""ONNX Runtime sessions: the provider, the threads, and no telemetry."""

import os
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from palate.arrays import Floats
from palate.errors import Unavailable
from palate.progress import say
from palate.settings import Device

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"

# A one-node Relu graph, to learn whether CUDA really starts: asking for it only warns.
_PROBE = bytes.fromhex(
    "08083a330a0c0a0178120179220452656c751201705a0f0a0178120a0a08080112040a020801"
    "620f0a0179120a0a08080112040a02080142021012"
)


@cache
def onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    try:
        import onnxruntime as library
    except ImportError as error:
        raise Unavailable("ONNX Runtime is missing: install the `cpu` or `gpu` extra") from error
    module: ModuleType = library
    return module


@cache
def choose_provider(device: Device) -> str:
    if device == "cpu":
        return CPU
    cause = "this ONNX Runtime has no CUDA provider; install the `gpu` extra in place of `cpu`"
    if CUDA in onnxruntime().get_available_providers():
        onnxruntime().preload_dlls()
        try:
            probe = Session(_PROBE, CUDA)
            if probe.provider == CUDA:
                probe(x=np.zeros(1, np.float32))
                return CUDA
            cause = "CUDA did not start; check the driver and that a GPU is visible"
        except Exception as error:  # its error classes share no base
            cause = f"CUDA did not start: {error}"
        if device == "auto":
            say(f"Using the CPU: {cause}")
    if device == "cuda":
        raise Unavailable(f"PALATE_DEVICE is cuda, but {cause}")
    return CPU


class Session:
    """An ONNX Runtime session, with one thread a call by default.

    Callers run in parallel, and an idle session does not spin.
    """

    def __init__(self, graph: bytes, provider: str = CPU, threads: int = 1) -> None:
        options = onnxruntime().SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # TF32 would move results away from the CPU's.
        cuda = (CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"})
        providers = [cuda, CPU] if provider == CUDA else [CPU]
        self.raw = onnxruntime().InferenceSession(graph, options, providers=providers)
        # After a failure it would move to the CPU in silence, and `provider` would be wrong.
        self.raw.disable_fallback()
        self.provider: str = self.raw.get_providers()[0]

    def __call__(self, **inputs: Any) -> Floats:
        output: Floats = self.raw.run(None, inputs)[0]
        return output
