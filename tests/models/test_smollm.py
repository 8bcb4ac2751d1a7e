import subprocess
import sys

from tests.support.llama import TINY
from voiceagent import models

# In a process of its own, as llama.cpp's server keeps global state.
ASK = """
import sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.n_ctx, params.hostnames, params.port = sys.argv[1], 512, ["127.0.0.1"], 0
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
question = {"role": "user", "content": "What is the capital of Italy?"}
reply = xllamacpp.Server(params).handle_chat_completions({"messages": [question], "temperature": 0, "max_tokens": 60})
print(reply["choices"][0]["message"]["content"])
"""


def test_the_converted_model_chats():
    path = models.fetch(TINY)
    assert [file.name for file in path.parent.glob("[!.]*")] == ["model.gguf"]
    assert "Rome" in subprocess.check_output([sys.executable, "-c", ASK, path], text=True, timeout=120)
