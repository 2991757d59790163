"""The client of a server of OpenAI's chat protocol."""

import logging
import os
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.core.text import printable
from recast.formats.common.replies import Reply, chat_reply, error_message

logger = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "none"  # A server of one's own needs no key, but the library needs one.
_FIRST_RETRIES = 2  # Until a request has worked, an error is more likely the user's than a passing one.
_RETRIES = 10
_FAILURES_IN_A_ROW = 10
_SHORTEST_SECRET = 8  # A key such as "x" is no secret, and to hide it would spoil every message.
_PROBE = {"role": "user", "content": "Text:\nYes ."}
_ADVICE = {
    HTTPStatus.UNAUTHORIZED: f"set the right key in {KEY_VARIABLE}",
    HTTPStatus.PAYMENT_REQUIRED: "the account has no credit left",
    HTTPStatus.NOT_FOUND: "check the model's name, and that the address ends where /chat/completions would follow",
    HTTPStatus.TOO_MANY_REQUESTS: "run again later, or with a lower --concurrency",
}


def checked_address(url: str | None) -> str:
    """The base address of a server. There is no default, so that no text leaves the machine unasked."""
    try:
        parts = urlsplit(url or "")
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not url or not is_address:
        raise InputError("name the server with --url, as in --url http://localhost:8000/v1")
    if parts.username or parts.query:
        raise InputError(f"the address may hold no password and no query; a key belongs in {KEY_VARIABLE}")
    return url.rstrip("/").removesuffix("/chat/completions")


class _Refused(Exception):
    """The server did not answer one request. That may be the request's fault, or every request's."""


class Server:
    """A language model's server. Once it has answered, several threads may ask it at once."""

    def __init__(self, url: str) -> None:
        import openai

        self._url = checked_address(url)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has")
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or _NO_KEY,
            max_retries=_RETRIES,
            # A redirect would take the texts to an address that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._has_answered = False
        self._takes_schemas = True
        self._failures = 0

    def close(self) -> None:
        """Let go of the connections."""
        self._client.close()

    def _without_key(self, text: str) -> str:
        """Some servers quote the key in their errors."""
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_SECRET else text

    def _post(self, body: Json) -> Any:
        import openai

        if not self._has_answered:
            try:
                return self._client.post(
                    "/chat/completions", body=body, cast_to=object, options={"max_retries": _FIRST_RETRIES}
                )
            except openai.APIStatusError as error:
                is_busy = error.status_code in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
                if not is_busy or error.code == "insufficient_quota":
                    raise
        return self._client.post("/chat/completions", body=body, cast_to=object)

    def _completion(self, body: Json) -> Reply:
        """Raises InputError for what no request could escape, and else _Refused. The library waits and retries."""
        import openai

        try:
            reply = chat_reply(self._post(body))
        except openai.APIStatusError as error:
            said = printable(self._without_key(error_message(error.body)))
            said = first_line(Exception(f"{error.status_code} {said}"))
            if error.status_code in _ADVICE:
                raise InputError(f"{self._url} answered {said}; {_ADVICE[HTTPStatus(error.status_code)]}") from None
            raise _Refused(said) from None
        except (openai.APITimeoutError, ValueError) as error:
            raise _Refused(self._without_key(first_line(error))) from None
        except openai.APIError as error:
            cause = self._without_key(first_line(error.__cause__ or error))
            raise InputError(f"cannot reach {self._url} ({cause}); is the server running?") from None
        if reply.failed:
            raise _Refused(reply.problem)
        self._has_answered = True
        self._failures = 0
        return reply

    def _probe(self, body: Json) -> bool:
        """Whether the server answers this request about a harmless text."""
        try:
            self._completion(body | {"messages": [*body["messages"][:-1], _PROBE]})
        except _Refused:
            return False
        return True

    def reply(self, body: Json) -> Reply:
        """The reply to a request. Raises InputError if no request can work, as with a wrong key or model."""
        plain = {key: value for key, value in body.items() if key != "response_format"}
        sent = body if self._takes_schemas else plain
        try:
            return self._completion(sent)
        except _Refused as refusal:
            reason = str(refusal)
        self._failures += 1
        # A text that is too long, or that a filter stops, must not end the run. A harmless one tells the two apart.
        if (self._has_answered and self._failures < _FAILURES_IN_A_ROW) or self._probe(sent):
            return Reply(problem=reason, failed=True)
        # Only the first request can show that schemas are refused, so no text and no order of threads can.
        if not self._has_answered and sent != plain:
            self._takes_schemas = False
            if self._probe(plain):
                logger.warning("the server takes no JSON Schema (%s), so the form is only asked for in words", reason)
                return self.reply(plain)
        advice = f"check the address, the model's name ({body['model']}) and the settings"
        raise InputError(f"{self._url} answered {reason}; {advice}")
