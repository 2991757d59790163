"""The comments of CoNLL-U, which BIO files borrow."""

import re
from collections.abc import Iterable

from recast.formats.common.documents import DocumentStart

_KEY_AND_VALUE = re.compile(r"#\s*+([^=]{1,200}?)\s*=\s*(\S.*)")
_NEW_DOCUMENT = re.compile(r"#\s*new[ _]?doc(?:[ _]id)?\s*(?:[=:]\s*(.*)|\s(\S+)\s*)?$", re.IGNORECASE)
_SAME_DOCUMENT = re.compile(r"#\s*doc(?:ument)?[ _]?id\s*=\s*(\S.*)", re.IGNORECASE)  # Before each sentence.


class Comments:
    """What the comments so far say: the values before the present sentence, and the document that it stands in."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._document_id = ""
        self.values: dict[str, str] = {}
        self.document: DocumentStart | None = None

    @property
    def sentence(self) -> str | None:
        """The id of the present sentence."""
        return self.values.get("sent_id")

    def read(self, comments: Iterable[tuple[int, str]]) -> None:
        """Take in the comments before the next sentence, each with its line."""
        self.values = {}
        for number, comment in comments:
            if found := _KEY_AND_VALUE.match(comment):
                self.values[found[1]] = found[2].strip()
            if found := _NEW_DOCUMENT.match(comment):
                self._start(found[1] or found[2] or "", number)
            elif found := _SAME_DOCUMENT.match(comment):
                name = found[1].strip()
                if name != self._document_id:
                    self._start(name, number)

    def _start(self, name: str, line: int) -> None:
        self._document_id = name.strip()
        self.document = DocumentStart.named(self._document_id, self._file_name, line)
