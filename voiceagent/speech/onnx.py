"""Loads ONNX models so that they share a few cores with each other and the LLM, and hold a steady amount of memory."""

from pathlib import Path
from typing import Any

import onnxruntime

WORKING_MEMORY = 64 << 20  # enough to recognise a sentence, or to say a dozen words

# It takes no memory until a session that asks for it runs.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({"initial_chunk_size_bytes": WORKING_MEMORY}),
)


def load_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(path, _options(threads, spins=False), providers=["CPUExecutionProvider"])


class UrgentSession:
    """For a model that a user waits on. Fresh pages would cost a quarter of its time, so all such models share one
    block of working memory. What a run needs beyond that is given back after it, but for one small block that holds
    its results: 17 MB, from the first long sentence on."""

    def __init__(self, path: Path, threads: int) -> None:
        options = _options(threads, spins=True)
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._shrinking = onnxruntime.RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self.input_shapes: dict[str, list[Any]] = {wanted.name: wanted.shape for wanted in self._session.get_inputs()}

    def run(self, outputs: None, inputs: dict[str, Any]) -> list[Any]:
        return list(self._session.run(outputs, inputs, self._shrinking))


def _options(threads: int, *, spins: bool) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # Threads may spin between the steps of a run, but never once it is over.
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False  # it keeps a plan for every length of input that it has seen
    options.log_severity_level = 3
    return options
