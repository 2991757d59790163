"""What makes an export fit to publish: its card, the means to rebuild it, Croissant metadata, and checksums."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.manifest import UNKNOWN_LANGUAGE
from recast.formats.hf.writing import hub_configs, hub_names
from recast.publishing.anonymity import Pseudonyms
from recast.publishing.card import Card, saved_checks
from recast.publishing.croissant import CROISSANT_FILE, croissant
from recast.publishing.licences import forbids_commercial_use, licence_conflicts
from recast.publishing.rebuilding import plan_rebuilding
from recast.publishing.release import Release
from recast.storage.files import write_json, write_text
from recast.storage.hashes import file_hash

logger = logging.getLogger(__name__)

CHECKSUMS_FILE = "SHA256SUMS"


def _source_licences(sources: list[Json], release: Release) -> Iterator[tuple[str, str]]:
    for source in sources:
        if source.get("licence"):
            yield source.get("credit") or source["name"], source["licence"]
    yield from ((source.credit, source.licence) for source in release.sources if source.licence)


def _title(dataset: Dataset) -> str:
    """The name of the dataset's folder, and its task. The task alone would not tell its datasets apart."""
    name = dataset.path.resolve().name.removesuffix(".jsonl")
    task = dataset.schema.name
    return name if task in name else f"{name} ({task})"


class Publication:
    """A dataset as it goes out: without people's names, unless its `release` asks for them."""

    def __init__(self, dataset: Dataset, release: Release | None) -> None:
        self._is_release = release is not None
        release = release or Release()
        self._release = release.model_copy(update={"name": release.name or _title(dataset)})
        self.dataset = dataset
        self.sources = dataset.about.sources
        self._decisions = list(dataset.corrections.decisions.values())
        if not self._release.name_reviewers:
            pseudonyms = Pseudonyms(dataset)
            self.dataset = dataset.rewritten(pseudonyms.record)
            self.sources = pseudonyms.sources()
            self._decisions = list(map(pseudonyms.decision, self._decisions))

    def _conflicts(self) -> list[str]:
        """Also warns of them, and of what a reviewer of a dataset paper would miss."""
        release = self._release
        conflicts: list[str] = []
        if release.licence:
            conflicts += licence_conflicts(release.licence, _source_licences(self.sources, release))
            parser = self.dataset.about.parser or {}
            # Share-alike terms bind copies of a model. A ban on commercial use also bears on what was made with it.
            if parser.get("licence") and forbids_commercial_use(parser["licence"]):
                conflicts += licence_conflicts(release.licence, [(f"the parser {parser['name']}", parser["licence"])])
        for conflict in conflicts:
            logger.warning("%s", conflict)
        if self._is_release and not release.licence:
            logger.warning("the release names no licence, so nobody may reuse the dataset")
        if self._is_release and not saved_checks(self.dataset):
            logger.warning("the card has no verdict; run `recast check` on the dataset, and export it again")
        return conflicts

    def describe(self, folder: Path, files: dict[str, str], *, to: str, warnings: Mapping[str, int]) -> None:
        """Write the card and its files. Only a release holds the decisions.

        Args:
            folder: the export's.
            files: the path of each split's file in that folder.
            to: the format's name.
            warnings: how often `validate` gives each warning.
        """
        dataset = self.dataset
        rebuilding = plan_rebuilding(
            dataset, self._decisions if self._is_release else None, to=to, is_release=self._is_release
        )
        for name, content in rebuilding.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        card = Card(dataset, self._release, self.sources, rebuilding, warnings, self._conflicts())
        if to == "hf":
            card.split_names = hub_names(dataset.files)
            card.configs = hub_configs(folder, card.split_names)
            languages = [code for code in dataset.about.languages if code != UNKNOWN_LANGUAGE]
            by_hub_name = {card.split_names[split]: file for split, file in files.items()}
            write_json(
                folder / CROISSANT_FILE, croissant(dataset.schema, self._release, folder, by_hub_name, languages)
            )
        write_text(folder / "README.md", card.text())


def write_checksums(folder: Path) -> None:
    """Of every file in the folder, as `sha256sum -c` reads them."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    lines = (f"{file_hash(file)}  {file.relative_to(folder).as_posix()}\n" for file in files)
    write_text(folder / CHECKSUMS_FILE, "".join(lines))
