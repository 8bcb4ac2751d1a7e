"""A stand-in for Home Assistant that misbehaves to order."""

import json

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

TOKEN = "open-sesame-0123456789"


def entity(entity_id, state="off", **attributes):
    return {"entity_id": entity_id, "state": state, "attributes": attributes}


class ScriptedHass:
    """`handlers` maps a command to a coroutine function that takes its place. Calls succeed, and do nothing."""

    def __init__(self):
        self.states = [entity("light.desk", friendly_name="Desk Light")]
        self.handlers = {}
        self.calls = []
        self.logins = 0
        self.refuse_upgrade = None
        self._subscriptions = {}

    async def __aenter__(self):
        def upgrade(connection, _):
            return self.refuse_upgrade and self.refuse_upgrade(connection)

        self._server = await serve(self._serve, "127.0.0.1", 0, process_request=upgrade)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self._server.wait_closed()

    async def answer(self, request, result=None, error=None, message="No."):
        outcome = {"error": {"code": error, "message": message}} if error else {"result": result}
        await self.socket.send(json.dumps({"id": request["id"], "type": "result", "success": not error, **outcome}))

    async def report(self, state):
        await self._state_changed({"entity_id": state["entity_id"], "new_state": state})

    async def remove(self, entity_id):
        await self._state_changed({"entity_id": entity_id, "new_state": None})

    async def _state_changed(self, data):
        event = {"id": self._subscriptions["state_changed"], "type": "event", "event": {"data": data}}
        await self.socket.send(json.dumps(event))

    async def _serve(self, socket):
        self.socket = socket
        try:
            await socket.send('{"type": "auth_required"}')
            given = json.loads(await socket.recv())["access_token"]
            self.logins += 1
            await socket.send(json.dumps({"type": "auth_ok" if given == TOKEN else "auth_invalid", "message": given}))
            async for text in socket:
                request = json.loads(text)
                if request["type"] == "call_service":
                    self.calls.append(request)
                await self.handlers.get(request["type"], self._behave)(request)
        except ConnectionClosed:
            pass

    async def _behave(self, request):
        match request["type"]:
            case "subscribe_events":
                self._subscriptions[request["event_type"]] = request["id"]
                result = None
            case "get_config":
                result = {"state": "RUNNING", "unit_system": {"temperature": "°C"}}
            case "get_states":
                result = self.states
            case "homeassistant/expose_entity/list":
                result = {"exposed_entities": {state["entity_id"]: {"conversation": True} for state in self.states}}
            case command:
                result = [] if command.endswith("/list") else {}
        await self.answer(request, result)
