"""What an export and a sample's folder say of themselves, as earlier releases wrote it."""

from pathlib import Path

from recast.core.json_rows import Json
from recast.formats.brat.names import KNOWN_FILE
from recast.storage.reading import read_settings

# All that an export of release 0.1.0 could hold, in any of its formats, but for its sidecars.
_EXPORT_ENTRIES = (
    "README.md", "labels.txt", "data", "tokens", "configs", "config.xml", "SHA256SUMS", "croissant.json", "rebuild",
)  # fmt: skip


def upgrade_export(stored: Json) -> Json:
    """The content of `recast-export.json`. It did not list its entries, and at first not its sidecars or origins."""
    schema = stored.get("schema")
    has_paths = isinstance(schema, dict) and schema.get("name") == "whgap"
    sidecars = stored.get("sidecars") or (["paths"] if has_paths else [])
    return {"origins": {"default": "unstated"}, "entries": [*_EXPORT_ENTRIES, *sidecars]} | stored


def upgrade_sample(stored: Json, folder: Path) -> Json:
    """The content of `recast-sample.json`. It did not list its entries."""
    texts = [file.name for file in folder.glob("*") if file.suffix in (".ann", ".txt") and file.stem.isdigit()]
    configuration = ["annotation.conf", "visual.conf", "tools.conf", "config.xml"]
    return {"entries": ["tasks.json", "recast-records.json", *configuration, *texts]} | stored


def has_reversed_overlaps(conf: Path) -> bool:
    """Whether release 0.1.0 wrote this annotation.conf. Its rules on overlaps had the outer span as Arg1."""
    indexes = [*conf.parent.glob(KNOWN_FILE), *conf.parent.glob(f"*/{KNOWN_FILE}")]
    return any(read_settings(index).get("format_version") == 1 for index in indexes[:1])
