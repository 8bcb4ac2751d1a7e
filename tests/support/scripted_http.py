"""An HTTP server on loopback, in a thread. Its handler finds the instance as `server.script`."""

import threading
from http.server import ThreadingHTTPServer


class ScriptedHttp:
    def __init__(self, handler, path="", port=0):
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{path}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
