"""JSON objects, and their form as lines of a file."""

import json
from typing import Any

Json = dict[str, Any]
Row = tuple[int, Json]  # a row's line or number, and its cells by their columns
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def json_line(row: Json) -> str:
    """A row as one line of a JSON Lines file, with its line end."""
    return _ENCODER.encode(row) + "\n"
