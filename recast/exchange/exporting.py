"""A valid dataset, written for other tools."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from recast.building.validate import require_valid
from recast.core.config import takes
from recast.core.errors import InputError
from recast.core.identity import Stage
from recast.core.json_rows import Json
from recast.core.text import listed_counts
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.selection import Selection
from recast.exchange.corpora import corpus_of
from recast.exchange.importing import EXPORT_FILE, EXPORT_VERSION
from recast.formats import load_format
from recast.formats.common.format import Use
from recast.migrations.exports import upgrade_export
from recast.publishing.publication import CHECKSUMS_FILE, Publication, write_checksums
from recast.publishing.release import ReleaseLike, load_release
from recast.storage.files import whole_folder, write_json
from recast.storage.reading import read_settings

logger = logging.getLogger(__name__)

EXPORTING = Stage("exporting", 6)


def _earlier_entries(out: Path) -> list[str]:
    """The files and folders that an earlier export wrote at `out`. Any other is the user's, and stays."""
    described: Json = {}
    with suppress(InputError):
        described = read_settings(out / EXPORT_FILE)
    return upgrade_export(described)["entries"]


@takes(Selection)
def export(
    dataset: str | Path | Dataset,
    out: str | Path,
    *,
    to: str,
    release: ReleaseLike | None = None,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write a dataset, with its corrections, for another tool or for publication. An invalid one is refused.

    Args:
        dataset: a dataset or its folder.
        out: the folder to write.
        to: a format's name, such as "hf" or "jiant". `recast export --help` lists them all.
        release: the dataset's name, version, authors, licence and so on: a Release, a dict or a TOML file. By default
            the dataset's own release.toml. With one, every format gets the card and the checksums that "hf" has.
        force: replace an earlier export.

    Returns:
        The folder.

    Example:
        >>> imported = recast.import_dataset("fixtures/tools/brat", "out/to-publish")
        >>> folder = recast.export(imported.path, "out/hub", to="hf", release={"name": "Letters", "licence": "MIT"})
        >>> (folder / "croissant.json").exists()
        True
    """
    dataset = open_dataset(dataset).selected(Selection.of(**options))
    out = Path(out)
    its_format = load_format(to, Use.EXPORT)
    if not set(its_format.needs_splits) <= dataset.files.keys():
        needed = ", ".join(its_format.needs_splits)
        raise InputError(f"{dataset.path}: {to} needs the splits {needed}; build or import it with --split 80/10/10")
    details = load_release(release, dataset)
    warnings = require_valid(dataset)
    left_out = dataset.left_out()
    if left_out:
        logger.warning("left out: %s", listed_counts(left_out))
    publication = Publication(dataset, details)
    corpus = corpus_of(publication.dataset)
    is_described = to == "hf" or details is not None
    replaceable = _earlier_entries(out)
    with whole_folder(out, force=force, marker=EXPORT_FILE, owns=replaceable.__contains__) as folder:
        files = its_format.write(corpus, folder)
        if is_described:
            publication.describe(folder, files, to=to, warnings=warnings)
        entries = [entry.name for entry in folder.iterdir()] + ([CHECKSUMS_FILE] if is_described else [])
        described = {
            "format_version": EXPORT_VERSION,
            "format": to,
            "files": files,
            "schema": dataset.schema.to_json(),
            "sources": publication.sources,
            "entries": sorted(entries),
            "sidecars": list(corpus.sidecars),
            "given_splits": dataset.about.given_splits,
            "origins": dataset.about.origins.to_json(),
            "background": dataset.about.background,
            "languages": dataset.about.languages,
            "left_out": left_out,
        }
        write_json(folder / EXPORT_FILE, described)
        if is_described:
            write_checksums(folder)
    return out
