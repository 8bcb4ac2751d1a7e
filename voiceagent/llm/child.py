"""The process that does the built-in LLM's heavy work: timing the machine, fetching a model, or hosting llama.cpp.

It reads its job from standard input, answers with one line, and lives until its input closes.
"""

import json
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

TRIALS = 15


def serve(
    model: str, key: str, context_tokens: int, prefixes: str, threads: int, template: str = "", once: bool = False
) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = model
    params.chat_template = template
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.slot_save_path = prefixes
    params.verbosity = 1  # errors only
    params.n_threads_http = 4
    if once:  # repacking the weights for the CPU takes longer than it saves on one answer
        params.no_extra_bufts = True
    else:  # a mapped file would be in memory beside its repacked copy
        params.load_mode = 0
    params.warmup = False
    params.n_parallel, params.n_ctx = 1, context_tokens
    params.flash_attn_type = 0  # on a CPU it is a fifth slower, and so is a quantised cache
    params.n_batch = params.n_ubatch = 64
    params.cache_ram_mib = 0  # old prompts would otherwise pile up, to 8 GB
    params.cache_idle_slots = False
    params.fit_params = False
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = threads
        cpu.poll = 0
    return xllamacpp.Server(params)


def time_first_words(threads: int) -> float:
    """In milliseconds, for the default model. CPU time, since other models may be loading meanwhile."""
    from voiceagent.llm import dummy

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        dummy.write(path := Path(folder, "dummy.gguf"))
        server = serve(str(path), os.urandom(16).hex(), 256, "", threads)

    def once() -> float:
        began = time.process_time()
        # The end of a question is read, and then the first few words are written.
        server.handle_completions({"prompt": [9] * 8, "n_predict": 5, "ignore_eos": True, "cache_prompt": False})
        return time.process_time() - began

    return min(once() for _ in range(TRIALS)) / threads * 1000 / dummy.SHARE


def fetch(name: str) -> str:
    """What went wrong, if anything."""
    from voiceagent import models

    try:
        models.fetch(name)
    except models.ModelUnavailable as error:
        return str(error)
    return ""


def _use_only_idle_time() -> None:
    """Only so does Linux count its cores as free, and give each thread of Whisper's and Piper's one of its own."""
    if sys.platform == "linux":
        for thread in Path("/proc/self/task").glob("*"):
            with suppress(OSError):
                os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))


def _exit_with_parent() -> None:
    # However the parent ends, the system closes its end of the pipe.
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    job, settings = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    # Standard output carries one line, the answer. What llama.cpp prints joins the errors.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(10)  # hearing and speaking come first
    with suppress(OSError):  # when Linux runs out of memory, this is the process to end
        Path("/proc/self/oom_score_adj").write_text("1000")
    if job == "serve":
        beside_speech, server = settings.pop("beside_speech", False), serve(**settings)
        if beside_speech:
            _use_only_idle_time()
        result = server.listening_address
    else:
        result = time_first_words(**settings) if job == "time" else fetch(**settings)
    print(json.dumps(result), file=answer, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
