"""The names on which the reader and the writer must agree."""

KNOWN_KEY = "recast_record"  # In the data of a task that recast wrote: its record's id, split and info, as JSON.
NOTE_CONTROL = "recast_note"


def value_key(kind: str) -> str:
    """The key under which a result of this kind has what its control says."""
    return "text" if kind == "textarea" else kind
