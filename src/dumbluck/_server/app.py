"""The web server: its routes, which are private to the page, and the guard in front of them."""

import asyncio
import base64
import errno
import json
import os
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._base.errors import GameError
from .._base.result import workings
from .._rules.game import Game
from .._workbench.bench import LOCAL, MOST_REQUEST_BYTES, SECONDS, State, state_of
from .._workbench.jobs import pinned
from .._workbench.page import FILES, KINDS, page
from .pool import WorkerPool
from .worker import Load, packed

HOST = "127.0.0.1"
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: ASGIApp) -> ASGIApp:
    """Refuse requests with a foreign Host or Origin, since any site that the user visits can send them to loopback."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answering = app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            if not LOOPBACK.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
                answering = PlainTextResponse(
                    "The workbench answers only its own page, on this computer.", 403
                )
        await answering(scope, receive, send_with_headers)

    return guarded


async def _state(request: Request) -> dict[str, str]:
    """Return the page's state from the body of a request, whose size is checked as it arrives."""
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send JSON.")
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MOST_REQUEST_BYTES:
            raise HTTPException(413, f"A request may hold at most {MOST_REQUEST_BYTES // 10**6} MB.")
    try:
        state = json.loads(body)
    except (ValueError, RecursionError):
        state = None
    if not isinstance(state, dict) or not all(isinstance(text, str) for text in state.values()):
        raise HTTPException(400, "Send a JSON object whose values are text.")
    return state


def _stamp(file: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(file)
        return status.st_mtime_ns, status.st_size
    return None


def _stamps(files: Iterable[str]) -> dict[str, tuple[int, int] | None]:
    return {file: _stamp(file) for file in files}


class ServedFile:
    """A rule file that is loaded afresh whenever it, or a file that it reads, is edited.

    One worker loads it and the others are sent that game, so they agree even if the file draws its board at random.
    """

    def __init__(self, load: Load, game: Game) -> None:
        self.parcel = packed(load, game)  # the last game that loaded
        self.problem: dict[str, Any] | None = None  # why the file as it stands does not load
        self.stamps = _stamps(workings(game).inputs)
        self.loading = asyncio.Lock()

    def edition(self) -> str:
        """Return a token that changes with every edit, for the page to poll."""
        return str(hash(frozenset(_stamps(self.stamps).items())))

    async def catch_up(self, reload: Callable[[bytes], Awaitable[bytes]]) -> None:
        """If a file has changed, have a worker load the game again."""
        async with self.loading:
            if (stamps := _stamps(self.stamps)) != self.stamps:
                answer = json.loads(await reload(self.parcel))
                self.stamps = _stamps(answer.get("files", ())) | stamps
                self.problem = answer.get("problem")
                self.parcel = self.parcel if self.problem else base64.b64decode(answer["parcel"])


def make_app(load: Load) -> Starlette:
    """Return the workbench, opening on the game that this loads."""
    game, pool = load(), WorkerPool()
    first = pinned(state_of(game))
    file = ServedFile(load, game) if first["game"] == LOCAL else None

    async def run(job: str, state: State) -> bytes:
        if file and job == "edition":
            return json.dumps({"edition": file.edition()}).encode()
        if file and state.get("game") == LOCAL:
            await file.catch_up(partial(pool.run, "reload", {}))
            if file.problem:
                return json.dumps({"problem": file.problem}).encode()
        return await pool.run(job, state, file.parcel if file else b"")

    async def index(request: Request) -> Response:
        followed = (
            {"ruleFile": os.path.realpath(str(workings(game).id)), "edition": file.edition()} if file else {}
        )
        return Response(page(first, **followed), media_type="text/html")

    async def static(request: Request) -> Response:
        if not (path := FILES.get(request.path_params["name"])):
            raise HTTPException(404)
        return Response(path.read_bytes(), media_type=KINDS[path.suffix])

    async def job(request: Request) -> Response:
        if (name := request.path_params["job"]) not in SECONDS and not (file and name == "edition"):
            raise HTTPException(404)
        try:
            work = asyncio.create_task(run(name, await _state(request)))
        except ClientDisconnect:
            return Response(status_code=204)
        hung_up = asyncio.ensure_future(request.receive())  # which is how the page cancels
        await asyncio.wait((work, hung_up), return_when=asyncio.FIRST_COMPLETED)
        hung_up.cancel()
        return (
            Response(status_code=204)
            if work.cancel()
            else Response(work.result(), media_type="application/json")
        )

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        await pool.hire()
        yield
        await pool.close()

    routes = [
        Route("/", index),
        Route("/static/{name}", static),
        Route("/job/{job}", job, methods=["POST"]),
    ]
    return Starlette(routes=routes, middleware=[Middleware(guard)], lifespan=lifespan)


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            why = f"Port {port} is in use, perhaps by a workbench at http://{HOST}:{port}/."
        else:
            why = f"Cannot listen on port {port}: {error.strerror}."
        raise GameError(f"{why} Choose another with --port N, or any free one with --port 0.") from None


def serve(load: Load, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Workers are sent `load`, and `announce` is given the address once it is safe to open."""
    config = uvicorn.Config(make_app(load), log_level="warning", ws="none", proxy_headers=False)
    with listen(port) as listener:
        # Accepted sockets inherit this. Without it, the end of an answer can wait 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        announce(f"http://{HOST}:{listener.getsockname()[1]}/")
        asyncio.run(uvicorn.Server(config).serve([listener]))
