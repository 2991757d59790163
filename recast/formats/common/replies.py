"""What a language model's server sends back, in OpenAI's chat protocol."""

from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from recast.core.identity import identity_of
from recast.core.text import printable


@dataclass(frozen=True)
class Reply:
    """What came back for one request.

    Attributes:
        id: tells it from any other reply to that request.
        content: the model's text.
        problem: why that text is no whole answer, if it is not.
        failed: whether the model never got to answer, so that the request is simply due again.
        model: the name that the server gave.
        tokens_in, tokens_out: as the server counted them, or 0 if it did not.
    """

    id: str = ""
    content: str = ""
    problem: str = ""
    failed: bool = False
    model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0


_LONGEST_NAME = 200
_ENDINGS = {"length": "the answer was cut off", "content_filter": "the answer was refused"}


def _as_text(content: Any) -> str:
    """A message's content may be a list of parts. Half of a surrogate pair, which no file can hold, becomes "?"."""
    text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content or "")
    return text.encode(errors="replace").decode()


def error_message(error: Any) -> str:
    """The words of a server's error, however deep in its JSON they lie."""
    for key in ("error", "detail", "message"):
        error = error.get(key, error) if isinstance(error, dict) else error
    return _as_text(str(error))


def chat_reply(completion: Any) -> Reply:
    """The reply in a chat completion, which is JSON from a server that may be at fault."""
    try:
        choice = completion["choices"][0]
        content = _as_text(choice["message"].get("content"))
        ending = choice.get("finish_reason")
        problem = _ENDINGS.get("content_filter" if choice["message"].get("refusal") else ending, "")
        usage = completion.get("usage") or {}
        tokens = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
    except (LookupError, TypeError, ValueError, AttributeError):
        return Reply(problem="what came back is no chat completion", failed=True)
    if ending == "error":
        return Reply(problem="the server broke off", failed=True)
    model = _as_text(completion.get("model"))
    if model.startswith("/") or "\\" in model:  # A local server names the model's file, and a path may name a person.
        model = PureWindowsPath(model).name
    model = printable(model[:_LONGEST_NAME])
    return Reply(identity_of(completion)[:16], content, problem, False, model, *tokens)
