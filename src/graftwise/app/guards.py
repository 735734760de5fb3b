"""Who may use the app, and what a browser may do with its pages."""

import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graftwise.app.forms import Posted

HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """The secrets of one start of the app."""

    port: int
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    csrf: str = field(default_factory=secrets.token_urlsafe, repr=False)

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def address(self) -> str:
        return f"{self.origin}/?token={self.token}"

    def turned_away(self, request: Request) -> Response | None:
        cookie = f"graftwise-{self.port}"
        if request.headers.get("host") != f"127.0.0.1:{self.port}":
            return PlainTextResponse("Open the address that Graftwise printed.", 400)
        if request.headers.get("origin", self.origin) != self.origin:
            return PlainTextResponse("Another site may not use Graftwise.", 403)
        if _same(request.query_params.get("token", ""), self.token):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self.token, httponly=True)
            return response
        if not _same(request.cookies.get(cookie, ""), self.token):
            return PlainTextResponse("Open the address that Graftwise printed.", 403)
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


@dataclass
class Guarded:
    """Stands before every request. A response may bring a content policy of its own."""

    app: ASGIApp
    guard: Guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = self.guard.turned_away(Request(scope)) or self.app
        return await answer(scope, receive, with_headers)


async def from_our_page(request: Request, form: Posted) -> None:
    """Whatever changes anything must carry the secret that only the app's own pages hold."""
    if request.method != "GET" and not _same(form.text("csrf"), request.app.state.guard.csrf):
        raise HTTPException(403)
