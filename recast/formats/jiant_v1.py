"""jiant 1."""

from pathlib import Path

from typing_extensions import override

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.formats.common.corpus import Corpus
from recast.formats.jiant import Jiant
from recast.formats.jiant.writing import write_data
from recast.storage.files import write_text


def _with_label_lists(record: Record) -> Json:
    """jiant 1 takes each target as one example, so the labels of the same spans must stand in one list."""
    by_spans: dict[object, Json] = {}
    for target in record.targets:
        if merged := by_spans.get(target.spans):
            earlier = merged["label"]
            merged["label"] = [*earlier, target.label] if isinstance(earlier, list) else [earlier, target.label]
        else:
            by_spans[target.spans] = target.to_json()
    return record.to_json() | {"targets": list(by_spans.values())}


class JiantV1(Jiant):
    """Edge-probing files for jiant 1."""

    suffixes = (".json",)
    needs_splits = ()

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        write_text(folder / "labels.txt", "".join(f"{label}\n" for label in corpus.schema.labels))
        return write_data(corpus, folder, ".json", _with_label_lists)


FORMAT = JiantV1
