"""The comments of CoNLL-U, which BIO files borrow."""

import re

from recast.formats.common.columns.blocks import Block
from recast.formats.common.documents import DocumentStart

_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(\S.*)")
_NEW_DOCUMENT = re.compile(r"#\s*new[ _]?doc(?:[ _]id)?\s*(?:[=:]\s*(.*)|\s(\S+)\s*)?$", re.IGNORECASE)
_SAME_DOCUMENT = re.compile(r"#\s*doc(?:ument)?[ _]?id\s*=\s*(\S.*)", re.IGNORECASE)  # Before each sentence.


class Comments:
    """What the comments so far say: the id of the present sentence, and the document that it stands in."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._document_id = ""
        self.sentence: str | None = None
        self.document: DocumentStart | None = None

    def read(self, block: Block) -> None:
        """Take in the comments before the next sentence."""
        self.sentence = None
        for number, comment in block.comments:
            if found := _SENTENCE_ID.match(comment):
                self.sentence = found[1].strip()
            elif found := _NEW_DOCUMENT.match(comment):
                self._start(found[1] or found[2] or "", number)
            elif found := _SAME_DOCUMENT.match(comment):
                name = found[1].strip()
                if name != self._document_id:
                    self._start(name, number)

    def _start(self, name: str, line: int) -> None:
        self._document_id = name.strip()
        self.document = DocumentStart.named(self._document_id, self._file_name, line)
