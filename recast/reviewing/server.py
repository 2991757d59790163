"""The review page's server. It listens on loopback, and answers only its own page."""

import getpass
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from flask import Flask, Response, abort, request, send_from_directory
from pydantic import ValidationError
from werkzeug.serving import WSGIRequestHandler, make_server

from recast.core.config import StrictModel
from recast.core.errors import InputError, describe
from recast.core.progress import Progress, silent
from recast.core.records import Json
from recast.dataset.folder import Dataset, open_dataset
from recast.encoders.encoder import DEFAULT_ENCODER
from recast.reports.views import ASSETS
from recast.reviewing.edits import Edit, Refused
from recast.reviewing.session import Filter, Session

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _DecisionRequest(StrictModel):
    number: int
    action: Literal["accept", "edit", "reject"]
    queue: Literal["doubtful", "random", "all", "conflicts"]
    revision: list[str]
    edits: tuple[Edit, ...] = ()


def create_app(session: Session) -> Flask:
    app = Flask(__name__)
    # A foreign Host is a page that had its own name resolve to this machine.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1_000_000)
    lock = threading.Lock()

    @app.before_request
    def refuse_other_pages() -> None:
        if (request.origin or request.method != "GET") and request.origin != f"http://{request.host}":
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Refused)
    def refused(error: Refused) -> tuple[Json, int]:
        return {"error": str(error), "code": error.code}, 422

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        return {"error": describe(error)}, 400

    @app.errorhandler(OSError)
    def not_saved(error: OSError) -> tuple[Json, int]:
        return {"error": f"the decision could not be written ({error.strerror})"}, 500

    def state(number: int | None) -> Json:
        return {"overview": session.overview(), "record": None if number is None else session.view(number)}

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("review.html")

    @app.get("/assets/<name>")
    def asset(name: str) -> Response:
        return send_from_directory(ASSETS, name)

    @app.get("/api/next")
    def next_record() -> Json:
        query = request.args
        if (queue := query.get("queue", "doubtful")) not in session.queues:
            abort(400)
        chosen = Filter(*(query.get(name, "") for name in ("label", "rule", "split", "text")))
        with lock:
            return state(session.find(queue, chosen, after=query.get("after", type=int), backward="backward" in query))

    @app.post("/api/decide")
    def decide() -> Json:
        asked = _DecisionRequest.model_validate(request.get_json())
        with lock:
            session.decide(asked.number, asked.action, asked.queue, asked.edits, asked.revision)
            return state(asked.number)

    @app.post("/api/undo")
    def undo() -> Json:
        with lock:
            return state(session.undo())

    return app


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: Any, **__: Any) -> None:
        """A line for each keystroke would bury the page's address."""


def review(
    dataset: str | Path | Dataset,
    *,
    reviewer: str | None = None,
    port: int = 0,
    encoder: str | None = DEFAULT_ENCODER,
    on_ready: Callable[[str], None] | None = None,
    progress: Progress = silent,
) -> None:
    """Serve the page until interrupted; `on_ready` gets its address. With no `encoder`, flags alone rank doubt."""
    dataset, doubts = open_dataset(dataset), {}
    if encoder:
        from recast.probes.doubts import disagreements

        doubts = disagreements(dataset, encoder=encoder, progress=progress)
    try:
        listener = socket.create_server(("127.0.0.1", port))  # Werkzeug would exit the process on a port in use.
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from error
    with listener, closing(Session(dataset, reviewer or getpass.getuser(), doubts)) as session:
        server = make_server(
            "127.0.0.1", port, create_app(session), True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        if on_ready:
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        server.serve_forever()
