"""The review page's server. It listens on loopback, and answers only its own page."""

import getpass
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_from_directory
from pydantic import ValidationError
from werkzeug import Response as BaseResponse
from werkzeug.serving import WSGIRequestHandler, make_server

from recast.annotation.records import WAITING
from recast.core.errors import InputError, RecastError, describe
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.pairs import PairLayer, open_layer
from recast.decisions.decision import OVERLAP, RANDOM_QUEUE
from recast.models.encoder import DEFAULT_ENCODER
from recast.reports.views import ASSETS
from recast.reviewing.blind import BlindSession
from recast.reviewing.edits import Refused
from recast.reviewing.queues import USEFUL_QUEUE
from recast.reviewing.routes import Routes
from recast.reviewing.session import Session

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _add_error_handlers(app: Flask) -> None:
    @app.errorhandler(Refused)
    def refused(error: Refused) -> tuple[Json, int]:
        return {"error": str(error), "code": error.code}, 422

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        return {"error": describe(error)}, 400

    @app.errorhandler(OSError)
    def not_saved(error: OSError) -> tuple[Json, int]:
        return {"error": f"the decision could not be written ({error.strerror})"}, 500

    @app.errorhandler(RecastError)
    def unreadable(error: RecastError) -> tuple[Json, int]:
        return {"error": str(error)}, 500


def _first_queue(session: Session) -> str | None:
    """The queue in which the page opens, where there are no labels to doubt."""
    if isinstance(session.dataset, PairLayer):
        return RANDOM_QUEUE
    first = session.automatic(0) if session.index.entries else None  # A schema without a rule leaves all waiting.
    return USEFUL_QUEUE if first and first.is_waiting else None


def create_app(session: Session) -> Flask:
    """The page, its files and its routes."""
    app = Flask(__name__)
    # A foreign Host is a page that had its own name resolve to this machine.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1_000_000)
    app.register_blueprint(Routes(session).blueprint())
    _add_error_handlers(app)

    @app.before_request
    def refuse_other_pages() -> None:
        if (request.origin or request.method != "GET") and request.origin != f"http://{request.host}":
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> BaseResponse:
        if not request.args and (queue := _first_queue(session)):
            return redirect(f"/?queue={queue}")
        return app.send_static_file("review.html")

    @app.get("/favicon.ico")
    def icon() -> tuple[str, int]:
        return "", 204

    @app.get("/assets/<name>")
    def asset(name: str) -> Response:
        return send_from_directory(ASSETS, name)

    return app


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: Any, **__: Any) -> None:
        """A line for each keystroke would bury the page's address."""


def review(
    dataset: str | Path | Dataset,
    *,
    reviewer: str | None = None,
    port: int = 0,
    overlap: int = OVERLAP,
    blind: bool = False,
    encoder: str | None = DEFAULT_ENCODER,
    learn_with: str | None = None,
    on_ready: Callable[[str], None] | None = None,
    progress: Progress = silent,
) -> None:
    """Serve the review page on this machine until interrupted.

    Args:
        dataset: a dataset folder, or its folder `pairs`, to judge those.
        reviewer: your name, stored with each decision. By default, your login name.
        port: 0 takes a free one.
        overlap: how many records every reviewer decides blind.
        blind: in the random sample and the overlap, show no labels of the annotator or of a model.
        encoder: for the probes that find doubtful records. With None, flags and confidences alone rank them.
        learn_with: the encoder of the learner that makes suggestions, as for `learn`.
        on_ready: gets the page's address.
        progress: is told how far the preparation of the queues has come.
    """
    dataset = open_layer(dataset)
    doubts = {}
    # Pairs, and records without labels, have nothing to doubt.
    if encoder and not isinstance(dataset, PairLayer) and WAITING not in dataset.left_out():
        from recast.probes.defaults import default_encoder
        from recast.probes.label_errors import disagreements

        # The default knows only English.
        encoder = default_encoder(dataset) if encoder == DEFAULT_ENCODER else encoder
        doubts = disagreements(dataset, encoder=encoder, progress=progress)
    try:
        listener = socket.create_server(("127.0.0.1", port))  # Werkzeug would exit the process on a port in use.
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from error
    kind = BlindSession if blind else Session
    with listener, closing(kind(dataset, reviewer or getpass.getuser(), doubts, overlap, learn_with)) as session:
        session.proposing.starts_by_itself = not isinstance(dataset, PairLayer)
        server = make_server(
            "127.0.0.1", port, create_app(session), True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        if on_ready:
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/" + (f"?queue={RANDOM_QUEUE}" if blind else ""))
        server.serve_forever()
