"""ESM-2's layers on ONNX Runtime."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import resources
from threading import Lock

import numpy as np
import onnxruntime as ort

from cristae.esm.weights import Weights

States = dict[int, np.ndarray]  # by layer number

# One arena for all sessions. With one each, 33 layers would each keep their peak memory.
ort.create_and_register_allocator(
    ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT),
    ort.OrtArenaCfg({"arena_extend_strategy": 1}),
)


def session_options() -> ort.SessionOptions:
    """Options for a one-thread session: a protein on each core beats all cores on one protein."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # every protein has another length
    options.log_severity_level = 3
    options.add_session_config_entry("session.use_env_allocators", "1")
    return options


class OnnxStack:
    """Runs one window a call, as int8 scales are set per call and batching would change them."""

    def __init__(self, weights: Weights, cos: np.ndarray, sin: np.ndarray, threads: int) -> None:
        self._weights, self._cos, self._sin, self._threads = weights, cos, sin, threads
        self._sessions: list[ort.InferenceSession] = []
        self._loading = Lock()  # the threads of a server or of a Dask worker share one stack

    def run(self, windows: Iterable[np.ndarray], layers: Collection[int]) -> Iterator[States]:
        """The states of each window of embedded tokens, in order."""
        pool = ThreadPoolExecutor(self._threads)
        try:
            with self._loading:
                self._sessions += pool.map(
                    self._load, range(len(self._sessions) + 1, max(layers) + 1)
                )
            pending: deque[Future[States]] = deque()
            for window in windows:
                pending.append(pool.submit(self._forward, window, layers))
                if len(pending) > 4 * self._threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _load(self, number: int) -> ort.InferenceSession:
        name = f"{self._weights.backbone.width}-{self._weights.precision}.onnx"
        graph = (resources.files("cristae.esm") / "graphs" / name).read_bytes()
        tensors = self._weights.layer(number)
        values = [ort.OrtValue.ortvalue_from_numpy(tensor) for tensor in tensors.values()]
        options = session_options()
        options.add_external_initializers(list(tensors), values)
        return ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _forward(self, window: np.ndarray, layers: Collection[int]) -> States:
        inputs = {
            "x": window[None],
            "cos": self._cos[: len(window)],
            "sin": self._sin[: len(window)],
        }
        states = {}
        for number, session in enumerate(self._sessions[: max(layers)], start=1):
            (inputs["x"],) = session.run(None, inputs)
            if number in layers:
                # A copy, so that the arena gets its memory back.
                states[number] = inputs["x"][0].copy()
        return states
