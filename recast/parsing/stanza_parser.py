"""Stanza's models as a parser."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from typing_extensions import override

from recast.annotation.sentence import ROOT, Sentence, Word, on_tokens
from recast.annotation.spans import Span
from recast.core.errors import InputError, first_line
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH, language_code, language_name
from recast.core.progress import Progress
from recast.parsing import STANZA_TREES
from recast.parsing.parser import Parser, installed_version
from recast.storage.hashes import file_hash

_FOLDERS = {"zh": "zh-hans", "no": "nb"}  # of the languages that Stanza keeps under another code


class StanzaParser(Parser):
    """Stanza's default pipeline for a language, as in stanza:de. Without one it is the English pipeline."""

    @property
    @override
    def language(self) -> str:
        return language_code(self.argument or ENGLISH)

    def prepare(self, progress: Progress) -> None:
        """Loading fetches the models, which must be in place before `describe` hashes them."""
        self._pipeline()

    def _pipeline(self) -> Any:
        # Not every language has mwt, which divides contractions. Stanza adds it to those that do.
        tokenizing = "tokenize,mwt" if self.language == ENGLISH else "tokenize"
        return load_stanza(f"{tokenizing},pos,lemma,depparse", self.options.pretokenized, self.language)

    @override
    def describe(self) -> Json:
        version = installed_version("stanza", extra="stanza")
        from stanza.resources import common

        folder = Path(common.DEFAULT_MODEL_DIR) / _FOLDERS.get(self.language, self.language)
        files = [(file.relative_to(folder).as_posix(), file_hash(file)) for file in sorted(folder.rglob("*.pt"))]
        return {
            "name": "stanza" if self.language == ENGLISH else f"stanza ({self.language})",
            "version": version,
            "weights": identity_of(files)[:12],
            "pretokenized": self.options.pretokenized,
            "conversion": str(STANZA_TREES),
        }

    @override
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        return [sentence_from_stanza(found, self.language) for found in self._pipeline().bulk_process(list(texts))]


@cache
def load_stanza(processors: str, pretokenized: bool = False, language: str = ENGLISH) -> Any:
    """Stanza's pipeline with these processors. Its models are fetched if they are missing."""
    installed_version("stanza", extra="stanza")
    import stanza

    try:
        return stanza.Pipeline(
            language,
            processors=processors,
            tokenize_pretokenized=pretokenized,
            download_method="reuse_resources",
            logging_level="WARN",
        )
    except Exception as error:  # Stanza passes on whatever its downloader raised.
        advice = (
            f"run stanza.download({language!r}) where there is a network, and set STANZA_RESOURCES_DIR to that folder"
        )
        models = f"Stanza's models for {language_name(language)}"
        raise InputError(f"cannot load {models} ({first_line(error)[:80]}); {advice}") from error


def sentence_from_stanza(document: Any, language: str = ENGLISH) -> Sentence:
    """A parsed Stanza Document as one Sentence, with a root for each of its sentences.

    Outside English, a contraction that its words do not spell, such as French "du", stays one token.
    """
    words: list[Word] = []
    tokens: list[str] = []
    spans: list[Span] = []
    for sentence in document.sentences:
        offset = len(words)
        for token in sentence.tokens:
            forms = [word.text for word in token.words]
            if language == ENGLISH:
                forms = _spelling(token.text, forms)
            is_divided = "".join(forms) == token.text
            for piece in forms if is_divided else [token.text]:
                start = len(tokens)
                tokens += piece.split() or ["_"]
                spans += [(start, len(tokens))] * (1 if is_divided else len(forms))
            for word, form in zip(token.words, forms):
                head = offset + word.head - 1 if word.head else ROOT
                lemma = (word.lemma or word.text).lower()
                feats = {} if language == ENGLISH else _features(word.feats or "")
                words.append(Word(len(words), form, lemma, word.upos, word.xpos or "", head, word.deprel, feats))
    return on_tokens(words, tokens, spans, None)


def _features(written: str) -> dict[str, str]:
    return dict(feature.split("=", 1) for feature in written.split("|") if "=" in feature)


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
