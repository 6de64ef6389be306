"""Serve the dashboard, which is static files that read the API."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from newspop.api.guard import content_security_policy

_FOLDER = Path(__file__).parents[2] / "dashboard"
_POLICY = content_security_policy({"img-src": "'self'", "require-trusted-types-for": "'script'"})
"""Stricter than the guard's, under which Swagger UI has to run."""


def router() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    files = StaticFiles(directory=_FOLDER)

    @routes.api_route("/static/{path:path}", methods=["GET", "HEAD"])
    async def static(path: str, request: Request) -> Response:
        response = await files.get_response(path, request.scope)
        response.headers.update(_POLICY)
        return response

    @routes.api_route("/", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        return await static("index.html", request)

    return routes
