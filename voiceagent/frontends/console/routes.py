"""Puts the endpoints, the socket and the page together, and words their refusals."""

import asyncio
import mimetypes

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from voiceagent import __version__
from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask
from voiceagent.frontends.console import (
    api_calendar,
    api_home,
    api_library,
    api_lists,
    api_misses,
    api_rooms,
    api_routines,
    api_settings,
    api_timers,
)
from voiceagent.frontends.console.access import STATIC
from voiceagent.frontends.console.browser import serve_browser
from voiceagent.frontends.console.endpoint import AppHub, JsonRoute, json_response, problem_in
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused

router = APIRouter(route_class=JsonRoute)


class Refusal(BaseModel):
    error: str


@router.get("/metrics", response_class=Response)
async def metrics(hub: AppHub) -> Response:
    """Counts and timings, for Prometheus."""
    return Response(hub.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/openapi.json")
async def openapi(request: Request) -> Json:
    """This description."""
    app: FastAPI = request.app
    return await asyncio.to_thread(app.openapi)


def web_app(hub: Hub) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which a browser will not run
    app = FastAPI(
        title="voiceagent",
        version=__version__,
        openapi_url=None,  # and so no /docs or /redoc, which load scripts from another host
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"description": "Refused", "model": Refusal}},
        exception_handlers=dict.fromkeys((UserError, HTTPException, RequestValidationError), _refuse),
    )
    app.state.hub = hub
    token = Depends(HTTPBearer(scheme_name="token", auto_error=False))  # only describes it: the Guard checks it
    pages = (
        api_rooms,
        api_home,
        api_timers,
        api_library,
        api_lists,
        api_calendar,
        api_routines,
        api_misses,
        api_settings,
    )
    for endpoints in (*(page.router for page in pages), router):
        app.include_router(endpoints, dependencies=[token])
    app.add_api_websocket_route("/api/socket", serve_browser)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            status, why = 400, problem_in(error.errors())
        case HTTPException(status_code=404 | 405 as status):
            why = "There is no such request. Check its method and path against /api/openapi.json."
        case HTTPException():
            status, why = error.status_code, error.detail
        case _:
            status, why = error.status if isinstance(error, Refused) else 503, str(error)
    return json_response({"error": mask(why)}, status)
