"""Stanza's English models as a parser."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from typing_extensions import override

from recast.annotation.sentence import ROOT, Sentence, Word, without_spaces
from recast.core.errors import InputError, first_line
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.parsing import STANZA_TREES
from recast.parsing.parser import Parser, installed_version
from recast.storage.hashes import file_hash

_PROCESSORS = "tokenize,mwt,pos,lemma,depparse"


class StanzaParser(Parser):
    """Stanza's default English pipeline."""

    def prepare(self, progress: Progress) -> None:
        """Loading fetches the models, which must be in place before `describe` hashes them."""
        load_stanza(_PROCESSORS, self.options.pretokenized)

    @override
    def describe(self) -> Json:
        version = installed_version("stanza", extra="stanza")
        from stanza.resources import common

        folder = Path(common.DEFAULT_MODEL_DIR) / "en"
        files = [(file.relative_to(folder).as_posix(), file_hash(file)) for file in sorted(folder.rglob("*.pt"))]
        return {
            "name": "stanza",
            "version": version,
            "weights": identity_of(files)[:12],
            "pretokenized": self.options.pretokenized,
            "conversion": str(STANZA_TREES),
        }

    @override
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        pipeline = load_stanza(_PROCESSORS, self.options.pretokenized)
        return [sentence_from_stanza(document) for document in pipeline.bulk_process(list(texts))]


@cache
def load_stanza(processors: str, pretokenized: bool = False) -> Any:
    """Stanza's English pipeline with these processors. Its models are fetched if they are missing."""
    installed_version("stanza", extra="stanza")
    import stanza

    try:
        return stanza.Pipeline(
            "en",
            processors=processors,
            tokenize_pretokenized=pretokenized,
            download_method="reuse_resources",
            logging_level="WARN",
        )
    except Exception as error:  # Stanza passes on whatever its downloader raised.
        advice = "run stanza.download('en') where there is a network, and set STANZA_RESOURCES_DIR to that folder"
        raise InputError(f"cannot load Stanza's English models ({first_line(error)[:80]}); {advice}") from error


def sentence_from_stanza(document: Any) -> Sentence:
    """A parsed Stanza Document as one Sentence, with a root for each of its sentences."""
    words: list[Word] = []
    for sentence in document.sentences:
        offset = len(words)
        for token in sentence.tokens:
            for word, form in zip(token.words, _spelling(token.text, [word.text for word in token.words])):
                head = offset + word.head - 1 if word.head else ROOT
                lemma = (word.lemma or word.text).lower()
                words.append(Word(len(words), form, lemma, word.upos, word.xpos or "", head, word.deprel))
    return without_spaces(words)


def _spelling(token: str, expanded: list[str]) -> list[str]:
    """Stanza may respell the words of a contraction ("won't" as "will not"); tokens must spell the source."""
    if "".join(expanded) == token or len(token) < len(expanded):
        return expanded
    forms = []
    for left, word in enumerate(expanded[:0:-1], 1):
        width = min(len(word), len(token) - (len(expanded) - left))
        forms.append(token[-width:])
        token = token[:-width]
    return [token, *forms[::-1]]
