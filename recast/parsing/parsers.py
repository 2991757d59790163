"""The parsers. Each knows its identity without loading its model, so that a cached build loads none."""

import importlib.metadata
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from recast.parsing.clearnlp import to_universal
from recast.parsing.models import model_folder
from recast.parsing.repair import repair_all
from recast.parsing.sentence import ROOT, Sentence, Word, without_spaces
from recast.schemas.dataset import file_hash
from recast.schemas.errors import InputError, first_line
from recast.schemas.groups import digest
from recast.storage.progress import Progress, silent

BATCH_SIZE = 128
_CONVERSION_FILES = ("sentence.py", "clearnlp.py", "repair.py", "doubts.py", "parsers.py", "ambiguous_verbs.txt")


@dataclass(frozen=True)
class Parser:
    """`name` is "stanza", or a spaCy model's name or folder."""

    name: str
    pretokenized: bool = False

    def identity(self, progress: Progress = silent) -> dict[str, object]:
        """All that a parse depends on, besides its text."""
        conversion = digest(*(file_hash(Path(__file__).with_name(file)) for file in _CONVERSION_FILES)).hex()[:12]
        common = {"pretokenized": self.pretokenized, "conversion": conversion}
        if self.name == "stanza":
            return {"name": "stanza", "version": _require("stanza", extra="stanza"), **common}
        folder = model_folder(self.name, progress)
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        if "curated_transformer" in (folder / "config.cfg").read_text(encoding="utf-8"):
            _require("spacy-curated-transformers", extra="trf")
        # Two models trained by a user can carry the same name and version.
        weights = folder / "parser" / "model"
        if not weights.exists():
            raise InputError(f"{self.name}: this spaCy model has no dependency parser")
        return {
            "name": f"{meta['lang']}_{meta['name']}",
            "version": meta["version"],
            "weights": file_hash(weights)[:12],
            "spacy": importlib.metadata.version("spacy"),
            **common,
        }

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        """Each text must be words separated by single spaces."""
        if self.name == "stanza":
            return _parse_with_stanza(texts, self.pretokenized)
        nlp = load_spacy(self.name)
        sentences = _parse_with_spacy(nlp, [text.split() for text in texts] if self.pretokenized else texts)
        return repair_all(sentences, lambda token_lists: _parse_with_spacy(nlp, token_lists))


def _require(package: str, *, extra: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError as error:
        raise InputError(f"this parser needs {package}; install recast with its [{extra}] extra") from error


@cache
def load_spacy(name: str) -> Any:
    import spacy

    try:
        return spacy.load(model_folder(name), exclude=["ner"])
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name} ({first_line(error)}); try `recast cache --clear models`") from error


def _parse_with_spacy(nlp: Any, inputs: Sequence[str | list[str]]) -> list[Sentence]:
    from spacy.tokens import Doc

    if not inputs:
        return []
    with nlp.memory_zone():  # Else the vocabulary grows with the corpus.
        docs = (item if isinstance(item, str) else Doc(nlp.vocab, words=item) for item in inputs)
        return [sentence_from_spacy(doc) for doc in nlp.pipe(docs, batch_size=BATCH_SIZE)]


def sentence_from_spacy(doc: Any) -> Sentence:
    words = [
        Word(t.i, t.text, t.lemma_.lower() or t.lower_, t.pos_, t.tag_, ROOT if t.head.i == t.i else t.head.i, t.dep_)
        for t in doc
    ]
    return to_universal(words)


@cache
def load_stanza(processors: str, pretokenized: bool = False) -> Any:
    _require("stanza", extra="stanza")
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
        cure = "run stanza.download('en') where there is a network, and set STANZA_RESOURCES_DIR to that folder"
        raise InputError(f"cannot load Stanza's English models ({first_line(error)[:80]}); {cure}") from error


def _parse_with_stanza(texts: Sequence[str], pretokenized: bool) -> list[Sentence]:
    pipeline = load_stanza("tokenize,mwt,pos,lemma,depparse", pretokenized)
    return [sentence_from_stanza(document) for document in pipeline.bulk_process(list(texts))]


def sentence_from_stanza(document: Any) -> Sentence:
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
