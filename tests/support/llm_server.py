"""A scripted OpenAI-compatible server on loopback.

    with LlmServer(says("Hello there."), calls(("get_state", {"device": "lamp"})), Refuse(500)) as server:
        ...  # use server.url; then look at server.requests

Each request takes the next reply; the last one repeats. A reply is a Refuse, or a list of deltas and the markers below,
or a function that makes either out of the request.
"""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from itertools import takewhile

from tests.support.scripted_http import ScriptedHttp

STALL = "stall"  # send only keep-alives until the client hangs up
CUT = "cut"  # close the stream with no finish_reason
LENGTH = "length"  # finish as if max_tokens were reached


@dataclass
class Refuse:
    status: int
    message: str = "scripted failure"


def says(text):
    return [{"content": token} for token in re.findall(r"\s*\w+|\s*[^\w\s]|\s+", text)]


def calls(*wanted):
    """Calls, each a name and its arguments (a dict, or raw text), in pieces as OpenAI sends them."""
    deltas = []
    for index, (name, args) in enumerate(wanted):
        text = args if isinstance(args, str) else json.dumps(args)
        pieces = [{"id": f"id{index}", "type": "function", "function": {"name": name, "arguments": ""}}]
        pieces += [{"function": {"arguments": text[i : i + 5]}} for i in range(0, len(text), 5)]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    return deltas


def signed(deltas, signature):
    """As Gemini 3 signs a call."""
    first, *rest = deltas
    return [{"tool_calls": [first["tool_calls"][0] | {"extra_content": signature}]}, *rest]


def like_gemini(reply):
    """Refuses a step of the current turn whose first call has no signature."""

    def answer(request):
        turn = takewhile(lambda message: message["role"] != "user", reversed(request["messages"]))
        if all("extra_content" in message["tool_calls"][0] for message in turn if "tool_calls" in message):
            return reply
        return Refuse(400, "A function call lacks its thought_signature.")

    return answer


def like_openai(reply):
    """Refuses tools unless reasoning is off."""
    refusal = Refuse(400, "To use function tools, set reasoning_effort to 'none'.")
    return lambda request: refusal if "tools" in request and request.get("reasoning_effort") != "none" else reply


class LlmServer(ScriptedHttp):
    def __init__(self, *replies, models=("scripted", "another"), port=0):
        self.replies = list(replies)
        self.models = models
        self.requests = []  # the body of each chat request
        self.keys = []
        self.hung_up = threading.Event()
        super().__init__(_Handler, "/v1", port)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        models = [{"id": name, "object": "model"} for name in self.server.script.models]
        self._json(200, {"object": "list", "data": models})

    def do_POST(self):
        script = self.server.script
        script.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        script.keys.append(self.headers["Authorization"].removeprefix("Bearer "))
        reply = script.replies.pop(0) if len(script.replies) > 1 else script.replies[0]
        reply = reply(script.requests[-1]) if callable(reply) else reply
        if isinstance(reply, Refuse):
            self._json(reply.status, {"error": {"message": reply.message}})
            return
        self._begin(200, "text/event-stream")
        try:
            self._stream(reply)
        except OSError:
            script.hung_up.set()

    def _stream(self, reply):
        self._delta({"role": "assistant", "content": ""})
        for item in reply:
            while item == STALL and not self.server.script.closing.wait(0.02):
                self.wfile.write(b": keep-alive\n\n")
            if item in (STALL, CUT):
                return
            if isinstance(item, bytes):
                self.wfile.write(item)
            elif item != LENGTH:
                self._delta(item)
        self._delta({}, "length" if LENGTH in reply else "stop")
        self.wfile.write(b'data: {"choices": [], "usage": {}}\n\ndata: [DONE]\n\n')

    def _delta(self, delta, finish=None):
        chunk = {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def _json(self, status, body):
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
