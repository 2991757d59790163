"""A valid dataset, written for other tools."""

from pathlib import Path

from recast.exports import huggingface, jiant, spreadsheet
from recast.pipeline.importing import EXPORT_FILE, EXPORT_VERSION
from recast.pipeline.validate import require_valid
from recast.schemas.dataset import Dataset, open_dataset
from recast.schemas.errors import InputError, unknown_name
from recast.storage.files import whole_folder, write_json

_WRITERS = {"hf": huggingface.write, "jiant": jiant.write_v2, "jiant-v1": jiant.write_v1, "csv": spreadsheet.write}
FORMATS = tuple(_WRITERS)
_OWN_ENTRIES = frozenset({EXPORT_FILE, "README.md", "labels.txt", "data", "tokens", "paths", "configs"})


def export(dataset: str | Path | Dataset, out: str | Path, *, to: str, force: bool = False) -> Path:
    """Write the dataset, with its corrections, to the folder `out`. An invalid dataset is refused."""
    dataset = open_dataset(dataset)
    if to not in _WRITERS:
        raise unknown_name("format", to, FORMATS)
    if to == "jiant" and not {"train", "val", "test"} <= dataset.files.keys():
        raise InputError(f"{dataset.path}: jiant needs train, val and test; build or import it with --split 80/10/10")
    require_valid(dataset)
    with whole_folder(Path(out), force=force, marker=EXPORT_FILE, owns=_OWN_ENTRIES.__contains__) as folder:
        files = _WRITERS[to](dataset, folder)
        described = {
            "format": to,
            "files": files,
            "schema": dataset.schema.to_json(),
            "sources": dataset.manifest.get("sources", []),
        }
        write_json(folder / EXPORT_FILE, {"format_version": EXPORT_VERSION, **described})
    return Path(out)
