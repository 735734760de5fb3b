"""Who may use the app, and what a browser may do with its pages.

- The app listens only on this computer (127.0.0.1), and its pages load nothing from elsewhere.
- It opens only from its private address, which holds a random token that changes at each start.
  It reads nothing of a request's body until the host, the origin and the token have been checked,
  and it refuses requests that another site makes.
- No patient's value goes into an address, a log or the browser's cache.
- It opens no file outside its folder, whatever a study file or a simulation file names.
- On Linux and macOS, only your account can read the files that it writes.
"""

import secrets
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graftwise.app.forms import Posted
from graftwise.app.logs import report
from graftwise.app.pages import TEMPLATES
from graftwise.tables import limits

HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
}
FORM_BYTES = 20_000_000  # of a form without files; one with them may add the limit for a table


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
        if request.headers.getlist("host") != [f"127.0.0.1:{self.port}"]:
            return _locked(400)
        if request.headers.get("origin", self.origin) != self.origin or _is_foreign(request):
            return _locked(403)
        if request.method == "GET" and _same(request.query_params.get("token", ""), self.token):
            response = RedirectResponse("/", 303)
            # Not "strict": the first visit comes from a file, which counts as another site.
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        return None if _same(request.cookies.get(cookie, ""), self.token) else _locked(403)


def _is_foreign(request: Request) -> bool:
    """Another site may lead the user to a page, but may not fetch one.

    A browser sends our cookie for a page on any port of this computer, so the cookie cannot tell.
    """
    is_visit = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    is_ours = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return not (is_ours or is_visit)


def _locked(status: int) -> Response:
    return HTMLResponse(TEMPLATES.get_template("locked.html").render(), status)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _limited(request: Request, receive: Receive) -> Receive:
    """Refuse a long body by its stated length, or else as soon as too much of it has come."""
    has_files = request.headers.get("content-type", "").startswith("multipart/form-data")
    most, taken = FORM_BYTES + limits.BYTES * has_files, 0

    async def limited() -> Message:
        nonlocal taken
        if int(request.headers.get("content-length", 0)) > most:
            raise HTTPException(413)
        message = await receive()
        if (taken := taken + len(message.get("body", b""))) > most:
            raise HTTPException(413)
        return message

    return limited


@dataclass
class Guarded:
    """Stands before every request. A response may bring a content policy of its own.

    An unexpected error ends here, with the page that `failed` gives: uvicorn would print its text.
    """

    app: ASGIApp
    guard: Guard
    failed: Callable[[Request, Exception], Response]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request, has_started = Request(scope), False

        async def with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
                MutableHeaders(scope=message)["cache-control"] = HEADERS["cache-control"]
            await send(message)

        try:
            answer = self.guard.turned_away(request) or self.app
            await answer(scope, _limited(request, receive), with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            report(error)
            if not has_started:
                await self.failed(request, error)(scope, receive, with_headers)
        return None


async def from_our_page(request: Request, form: Posted) -> AsyncIterator[None]:
    """Whatever changes anything must carry the secret that only the app's own pages hold."""
    try:
        if request.method != "GET" and not _same(form.text("csrf"), request.app.state.guard.csrf):
            raise HTTPException(403)
        yield
    finally:
        await form.sent.close()  # a large upload waits in a temporary file, which this ends
