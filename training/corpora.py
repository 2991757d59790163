"""The corpora, checked against corpora.toml, and divided into what is trained on and what is held out."""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

from recast.annotation.sentence import Sentence
from recast.annotators.whgap.corpus import read_treebank
from recast.core.json_rows import Json
from recast.formats.common.escapes import BRACKET_WORDS
from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.learned.corrector import MAX_WORDS
from recast.parsing.learned.word_table import word_table
from recast.parsing.roles.training import FramedWords, framed_row
from recast.schemas.task_schema import load_schema
from recast.storage.hashes import file_hash
from recast.storage.reading import read_settings

LISTED = read_settings(Path(__file__).with_name("corpora.toml"))
SHARED_WORDS = 8  # A sentence that has so many words in a row of a scored one is not trained on.
EXAMPLES = 7000  # of the lexicon's
EXAMPLE_LENGTHS = range(3, 29)
ENOUGH_USES = 6  # of a roleset
_PLAIN = BRACKET_WORDS | {"``": '"', "''": '"', "/.": ".", "/?": "?"}


def checksum(path: Path) -> str:
    """A file's SHA-256. A folder's is that of the lines that `sha256sum *` prints in it, in the C locale."""
    if path.is_file():
        return file_hash(path)
    listing = "".join(f"{file_hash(file)}  {file.name}\n" for file in sorted(path.iterdir()))
    return sha256(listing.encode()).hexdigest()


@cache
def corpus(name: str) -> Path:
    """The path of a listed corpus, which must be the very one that the list names."""
    path = Path(os.environ.get("RECAST_CORPORA", ""), name)
    entry = LISTED["corpora"][name]
    if not path.exists():
        sys.exit(f"{path} is missing; set RECAST_CORPORA to a folder that has it. It is {entry['what']}")
    if checksum(path) != entry["sha256"]:
        sys.exit(f"{path} does not have the checksum in training/corpora.toml, so it would give other weights")
    return path


def rows(name: str) -> list[Json]:
    """Of a JSON Lines corpus."""
    return [json.loads(line) for line in corpus(name).read_text(encoding="utf-8").splitlines()]


def plain_words(words: Iterable[str]) -> tuple[str, ...]:
    """With brackets and quotation marks as people type them."""
    return tuple(_PLAIN.get(word, word) for word in words)


def bracketed_words(name: str) -> list[tuple[str, ...]]:
    """The sentences of a folder of bracketed trees."""
    return [plain_words(tree.source.words()) for tree in read_treebank(corpus(name)).trees]


def _documents(name: str) -> Iterator[tuple[str, Sentence]]:
    document = ""
    for block in corpus(name).read_text(encoding="utf-8").strip().split("\n\n"):
        if opening := re.search(r"^# newdoc id = (\S+)", block, re.MULTILINE):
            document = opening[1]
        yield document, sentence_from_conllu(block)


@cache
def trees(*, held_out: bool = False) -> list[Sentence]:
    """People's trees: the training parts of EWT and GUM, or the documents of GUM's that are held out."""
    found = [*_documents("ewt/ud-train.conllu"), *_documents("gum/ud-train.conllu")]
    chosen = [tree for document, tree in found if (document in LISTED["held_out"]["gum"]) == held_out]
    return [tree for tree in chosen if len(tree) <= MAX_WORDS]


def _masc(*, held_out: bool) -> list[FramedWords]:
    chosen = (
        row for row in rows("masc/roles-train.jsonl") if (row["document"] in LISTED["held_out"]["masc"]) == held_out
    )
    return [framed_row(row | {"annotated": "verbs"}) for row in chosen]


def _examples() -> Iterator[FramedWords]:
    """The lexicon's. In some, the places do not fit the words: those that show it are left out."""
    aliases = {row["id"]: row["aliases"] for row in rows("propbank/rolesets.jsonl")}
    for row in rows("propbank/examples.jsonl"):
        try:
            framed = framed_row(row | {"annotated": "listed"})
        except ValidationError:
            continue
        ((predicate, roleset),) = framed.rolesets.items()
        initials = {word[:1].lower() for alias, _ in aliases[roleset] for word in alias.split("_")}
        covers_predicate = any(role.span and predicate in range(*role.span) for role in framed.roles)
        if framed.words[predicate][0].lower() in initials and not covers_predicate:
            yield framed


def _useful_examples(annotated: Sequence[FramedWords]) -> list[FramedWords]:
    """Short examples of the rolesets that running text shows seldom, those of the commonest words first."""
    uses = Counter(roleset for framed in annotated for roleset in framed.rolesets.values())
    ranks = word_table()[0]
    chosen = []
    for framed in sorted(_examples(), key=lambda framed: len(framed.words)):
        (roleset,) = framed.rolesets.values()
        if uses[roleset] < ENOUGH_USES and len(framed.words) in EXAMPLE_LENGTHS and not is_scored(framed.words):
            uses[roleset] += 1
            chosen.append((ranks.get(re.split("[._-]", roleset)[0], len(ranks)), framed))
    chosen.sort(key=lambda ranked: ranked[0])
    return [framed for _, framed in chosen[:EXAMPLES]]


@cache
def frames(*, held_out: bool = False) -> list[FramedWords]:
    """People's roles: EWT's, MASC's and the lexicon's examples, or the documents of MASC's that are held out."""
    if held_out:
        return _masc(held_out=True)
    annotated = list(map(framed_row, rows("ewt/roles-train.jsonl")))
    annotated += [framed for framed in _masc(held_out=False) if not is_scored(framed.words)]
    labels = load_schema("srl").labels
    return [
        replace(framed, words=plain_words(framed.words), roles=[role for role in framed.roles if role.label in labels])
        for framed in [*annotated, *_useful_examples(annotated)]
        if len(framed.words) <= MAX_WORDS
    ]


def quoted_news() -> list[FramedWords]:
    """The lexicon's examples that quote our part of the WSJ, and so are never trained on."""
    sentences = [*bracketed_words("treebanks/train/wsj"), *bracketed_words("treebanks/test/wsj")]
    news = set().union(*(_stretches(words) for words in sentences if len(words) > SHARED_WORDS))
    quoting = [framed for framed in _examples() if not news.isdisjoint(_stretches(framed.words))]
    return [replace(framed, words=plain_words(framed.words)) for framed in quoting]


def _stretches(words: Sequence[str]) -> set[int]:
    pieces = re.findall(r"[a-z0-9]+", " ".join(plain_words(words)).lower().replace(" n't", "n't"))
    starts = range(max(1, len(pieces) - SHARED_WORDS + 1))
    return {hash(tuple(pieces[start : start + SHARED_WORDS])) for start in starts}


@cache
def _scored_stretches() -> set[int]:
    sentences: list[Sequence[str]] = [tree.tokens for tree in trees(held_out=True)]
    sentences += [framed.words for framed in frames(held_out=True)]
    sentences += [tree.tokens for name in ("ewt/ud.conllu", "gum/ud.conllu") for _, tree in _documents(name)]
    sentences += [row["words"] for row in rows("masc/roles.jsonl")]
    sentences += [row["text"].split() for row in rows("unbounded/sentences.jsonl")]
    pairs = [*rows("rte2/alignments.jsonl"), *rows("esnli/highlights.jsonl")]
    sentences += [row[side].split() for row in pairs for side in ("premise", "hypothesis")]
    for name in ("train/wsj", "test/wsj", "test/masc", "test/craft"):
        sentences += bracketed_words(f"treebanks/{name}")
    return set().union(*map(_stretches, sentences))


def is_scored(words: Sequence[str]) -> bool:
    """Whether a sentence is one that is kept for scoring, or shares a long stretch with one.

    PropBank's lexicon quotes the WSJ, EWT and MASC, and MASC's letters repeat each other.
    """
    return not _scored_stretches().isdisjoint(_stretches(words))
