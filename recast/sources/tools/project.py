"""The files of one annotation project, read once."""

from collections.abc import Collection, Iterator, Sequence

from recast.annotation.records import Rejection
from recast.formats.common.tools.shown import background_label
from recast.formats.common.tools.texts import Log, ToolText
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools.finding import ToolFile, read_texts
from recast.sources.tools.layers import Choice, Layers
from recast.sources.tools.passages import Cutter, Passage
from recast.sources.tools.versions import grouped_versions

_EMPTY = Rejection("empty", "it has no text")


class Project:
    """The texts of some tools' files. They are held in memory, since a text's versions may stand anywhere.

    Attributes:
        texts, skipped: those that someone annotated, and those that the files say nobody did.
        log: the faults of the files, and what reading them changed or left out.
    """

    def __init__(self, files: Sequence[ToolFile], encoding: str) -> None:
        self.files = files
        self.log = Log()
        self.skipped: list[ToolText] = []
        self._split_texts: list[tuple[str | None, ToolText]] = []
        # Where only some names say train or test, they are more likely the names of documents.
        has_splits = all(file.split for file in files)
        for file, text in read_texts(files, encoding, self.log):
            if not text.text.strip():
                text.skipped = text.skipped or _EMPTY
            if text.skipped:
                self.skipped.append(text)
            else:
                self._split_texts.append((file.split if has_splits else None, text))
        self.texts = [text for _, text in self._split_texts]
        self.layers = Layers(self.texts)

    def passages(
        self,
        choice: Choice,
        schema: TaskSchema | None = None,
        *,
        background: Collection[str] = (),
        is_english: bool = True,
        is_complete: bool = False,
    ) -> Iterator[Passage]:
        """The passages of every text, with the chosen layers as their targets.

        Args:
            choice: the layers.
            schema: the dataset's, if it is known.
            background: the labels that mark nothing.
            is_english: decides how a text without tokens is divided.
            is_complete: whether even an unfinished record has been labelled in full, as by a reviewer.
        """
        cutter = Cutter(choice, self.log, schema, background_label(schema, background), is_english, is_complete)
        for split, versions in grouped_versions(
            self._split_texts, {file.path: file.tool for file in self.files}, self.log
        ):
            yield from cutter.passages(versions, split)

    def other_layers(self, choice: Choice) -> dict[str, int]:
        """How many annotations each layer has that was not chosen."""
        counts = self.layers.of_spans + self.layers.of_relations
        return {
            name: count for name, count in counts.items() if name not in choice.span_layers | choice.relation_layers
        }
