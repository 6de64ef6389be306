"""Routes for probes and for Prometheus."""

from http import HTTPStatus

from fastapi import APIRouter
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from newspop.api.backend import Backend
from newspop.monitoring.metrics import exposition
from newspop.monitoring.status import Status, Unreachable
from newspop_stream.errors import NewspopError


def router(backend: Backend) -> APIRouter:
    routes = APIRouter(tags=["monitoring"])

    async def status() -> Status | Unreachable:
        try:
            return await backend.status()
        except NewspopError as error:
            # It started well, but now meets a cluster, or data in a newer format.
            return Unreachable(str(error))

    @routes.get("/live", response_class=PlainTextResponse)
    async def live() -> str:
        """Answers while this process runs, whatever the state of Redis and the workers."""
        return "live\n"

    @routes.get("/health", responses={503: {"description": "Unhealthy: `state` and `cause` say why."}})
    async def health() -> JSONResponse:
        """The same as `newspop status --json`."""
        report = (await status()).as_json()
        return JSONResponse(report, HTTPStatus.OK if report["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE)

    @routes.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """The same figures, for Prometheus."""
        return Response(exposition(await status()), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
