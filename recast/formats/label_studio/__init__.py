"""Label Studio."""

import re
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from recast.core.json_rows import Json
from recast.formats.common.corpus import Corpus
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.format import JsonToolFormat, first_items, head_of
from recast.formats.common.tools.shown import shown_records
from recast.formats.common.tools.texts import Log, ToolText
from recast.formats.label_studio.names import KNOWN_KEY, NOTE_CONTROL
from recast.formats.label_studio.reading import is_list_of_regions, read_task
from recast.formats.label_studio.writing import configuration, write_tasks
from recast.storage.files import write_text

_CONFIG_FILE = "config.xml"


class LabelStudio(JsonToolFormat):
    """Label Studio's tasks, with their labelling configuration."""

    turn = 10
    merged_as = "ITS_JSON_EXPORT"
    full_export = "JSON, and not JSON-MIN"

    @override
    def recognises(self, file: InputFile) -> bool:
        if file.suffix == ".json" and not first_items(file):  # If its first task is damaged, the reader says where.
            return bool(re.search(r'"annotations"\s*:\s*\[', head_of(file)))
        return super().recognises(file)

    @override
    def is_item(self, item: Json) -> bool:
        """Whether the object looks like one of Label Studio's tasks or annotations."""
        if isinstance(item.get("data"), dict) or (isinstance(item.get("task"), dict) and "result" in item):
            return True
        return "annotation_id" in item or any(map(is_list_of_regions, item.values()))

    @override
    def read_item(self, item: Json, blank: ToolText, log: Log) -> Iterator[ToolText]:
        return read_task(item, blank, log)

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        files = {split: f"data/{split}.json" for split in corpus.splits}
        for split, name in files.items():
            write_tasks(shown_records(corpus, split), folder / name, corpus.schema, as_predictions=False)
        write_text(folder / _CONFIG_FILE, configuration(corpus, can_reject=False))
        return files

    @override
    def sample_files(self, out: Path) -> dict[Path, bytes]:
        if out.suffix != ".json":
            return {}
        return {
            out: f'"sample"|"targets"|"{KNOWN_KEY}"'.encode(),
            out.with_suffix(".xml"): f'name="{NOTE_CONTROL}"'.encode(),
        }

    @override
    def write_sample(self, corpus: Corpus, out: Path) -> None:
        tasks, config = self.sample_files(out) or (out / "tasks.json", out / _CONFIG_FILE)
        write_tasks(shown_records(corpus, ""), tasks, corpus.schema, as_predictions=True)
        write_text(config, configuration(corpus, can_reject=True))


FORMAT = LabelStudio
