"""The files of OpenAI's batch service, which vLLM's `run-batch` and other providers also take."""

import json
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from pathlib import Path

from typing_extensions import override

from recast.core.errors import InputError
from recast.core.json_rows import Json, json_line
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.replies import Reply, chat_reply, error_message
from recast.storage.files import whole_file

ENDPOINT = "/v1/chat/completions"


def _reply(row: Json) -> Reply:
    """The reply in one line of an output file, or of an error file."""
    response = row.get("response")
    status = response.get("status_code", HTTPStatus.OK) if isinstance(response, dict) else None
    if status == HTTPStatus.OK and not row.get("error"):
        return chat_reply(row["response"].get("body"))
    error = row.get("error") or (response.get("body") if isinstance(response, dict) else None)
    return Reply(problem=error_message(error), failed=True)


class OpenAIBatch(Format):
    """Requests to a language model, for a provider's batch service or for vLLM."""

    suffixes = (".jsonl",)
    turn = -1  # Before the tools, whose JSON Lines are told by looser signs.
    merged_as = "ANSWERS.jsonl"

    @override
    def recognises(self, file: InputFile) -> bool:
        # Providers give the output any name, or none.
        with file.path.open("rb") as stream:
            line = stream.readline(1_000_000)
        return b'"custom_id"' in line and b'"recast-' in line

    @override
    def sample_files(self, out: Path) -> dict[Path, bytes]:
        return {out: rb'^\{"custom_id": "recast-\w+", "method"'}

    @override
    def write_requests(self, requests: Iterable[tuple[str, Json]], out: Path) -> None:
        with whole_file(out) as draft, draft.open("w", encoding="utf-8", newline="\n") as lines:
            for name, body in requests:
                lines.write(json_line({"custom_id": f"recast-{name}", "method": "POST", "url": ENDPOINT, "body": body}))

    @override
    def read_replies(self, file: InputFile) -> Iterator[tuple[str, Reply]]:
        for number, line in enumerate(file.lines(), 1):
            try:
                row = json.loads(line)
                name = row["custom_id"].removeprefix("recast-")
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                if line.strip():  # One bad line must not lose the others.
                    yield "", Reply(problem=f"{file.path}:{number} is no line of a batch", failed=True)
                continue
            if "method" in row and "response" not in row:
                raise InputError(f"{file.path}: holds the requests; merge the file of their answers")
            yield name, _reply(row)


FORMAT = OpenAIBatch
