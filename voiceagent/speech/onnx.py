"""Loads ONNX models so that they share a few cores with each other and the LLM."""

from pathlib import Path
from typing import Any

import onnxruntime


def load_session(path: Path, threads: int, *, urgent: bool = False) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # Threads may spin between the steps of an urgent run, but never once it is over.
    options.add_session_config_entry("session.intra_op.allow_spinning", "1" if urgent else "0")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_cpu_mem_arena = urgent
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class UrgentSession:
    """For a model that a user waits on. It keeps its working memory, as fresh pages cost a quarter of its time, but
    gives that back after a run whose first input has more than `usual_size` values."""

    def __init__(self, path: Path, threads: int, usual_size: int) -> None:
        self._session = load_session(path, threads, urgent=True)
        self._usual_size = usual_size
        self._shrinking = onnxruntime.RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

    def run(self, outputs: None, inputs: dict[str, Any]) -> list[Any]:
        is_large = next(iter(inputs.values())).size > self._usual_size
        return list(self._session.run(outputs, inputs, self._shrinking if is_large else None))
