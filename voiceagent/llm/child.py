"""The process that hosts llama.cpp's server. It reads its settings from standard input, and lives until that closes."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path


def _exit_with_parent() -> None:
    # However the parent ends, the system closes its end of the pipe.
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    # Standard output carries one line, the address. What llama.cpp prints joins the errors.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(10)  # the model writes faster than anyone speaks, so hearing and speaking come first
    with suppress(OSError):  # when Linux runs out of memory, this is the process to end
        Path("/proc/self/oom_score_adj").write_text("1000")

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.chat_template = settings["chat_template"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 1  # errors only
    params.n_threads_http = 2
    params.n_ctx = settings["context_tokens"]
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = 128  # a cancelled request is noticed between batches
    params.cache_ram_mib = 0  # old prompts would otherwise pile up, to 8 GB
    params.cache_idle_slots = False
    params.n_cache_reuse = 8  # dropping the oldest exchange keeps the rest of the cache
    params.fit_params = False
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = settings["threads"]
        cpu.poll = 0

    server = xllamacpp.Server(params)
    print(server.listening_address, file=answer, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
