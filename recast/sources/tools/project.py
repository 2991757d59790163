"""The files of one annotation project, read once."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from recast.annotation.records import Rejection
from recast.core.errors import InputError
from recast.core.split_names import UNSPLIT
from recast.formats.common.tools.shown import background_label
from recast.formats.common.tools.texts import Log, ToolText, place_name
from recast.formats.plain_text import is_address
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools.finding import ToolFile, read_texts
from recast.sources.tools.layers import Choice, Layers
from recast.sources.tools.passages import Cutter, Passage
from recast.sources.tools.versions import grouped_versions

_EMPTY = Rejection("empty", "it has no text")
_ADDRESS = Rejection("not-text", "its text is only a file's address")
_NO_SPLIT = Rejection("no-split", "text left out, since its file is named for no split (--split divides all anew)")
_POOLED = "text whose file is named for no split, so that all the files are one split"


def _why_no_text(text: ToolText) -> Rejection | None:
    if not text.text.strip():
        return _EMPTY
    is_real = text.known or any(span.quote for span in text.spans)
    return _ADDRESS if is_address(text.text) and not is_real else None


class Project:
    """The texts of some tools' files. They are held in memory, since a text's versions may stand anywhere.

    Attributes:
        texts, skipped: those that someone annotated, and those that the files say nobody did.
        log: the faults of the files, and what reading them changed or left out.
    """

    def __init__(self, files: Sequence[ToolFile], encoding: str, *, keeps_splits: bool = False) -> None:
        """Read the files.

        Args:
            files: of the project.
            encoding: theirs.
            keeps_splits: whether the splits that their names give will be the dataset's.
        """
        self.files = files
        self.log = Log()
        self.skipped: list[ToolText] = []
        split_texts: list[tuple[str | None, ToolText]] = []
        splits = {file.split for file in files} - {None, UNSPLIT}
        # Where just one name among others says train or test, it is more likely the name of a document.
        has_splits = all(file.split in splits for file in files) or (keeps_splits and len(splits) > 1)
        for file, text in read_texts(files, encoding, self.log):
            text.skipped = text.skipped or _why_no_text(text)
            if keeps_splits and splits and file.split not in splits and not text.known:
                self.log.note(_NO_SPLIT.detail if has_splits else _POOLED, file.path, text.line)
                text.skipped = _NO_SPLIT if has_splits else text.skipped
            if text.skipped:
                self.skipped.append(text)
            else:
                split_texts.append((file.split if has_splits else None, text))
        self.texts = [text for _, text in split_texts]
        self._refuse_addresses()
        self.layers = Layers(self.texts)
        self._split_texts = split_texts

    @cached_property
    def _versions(self) -> list[tuple[str | None, list[ToolText]]]:
        return grouped_versions(self._split_texts, {file.path: file.tool for file in self.files}, self.log)

    def _refuse_addresses(self) -> None:
        addresses = [text for text in self.skipped if text.skipped is _ADDRESS]
        if len(addresses) > len(self.texts):
            first = addresses[0]
            raise InputError(
                f"{place_name(first.file, first.line)}: its text is only a file's address, {first.text[:200]}; "
                "put each file's content in the place of its address"
            )

    def files_without(self, kind: str) -> list[ToolFile]:
        """The files that cannot hold "relations", or "attributes"."""
        unable = {text.file for text in self.texts} - {text.file for text in self.texts if kind not in text.lacks}
        return [file for file in self.files if file.path in unable]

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
        for split, versions in self._versions:
            yield from cutter.passages(versions, split)

    def other_layers(self, choice: Choice) -> dict[str, int]:
        """How many annotations each layer has that was not chosen."""
        counts = self.layers.of_spans + self.layers.of_relations
        return {
            name: count for name, count in counts.items() if name not in choice.span_layers | choice.relation_layers
        }
