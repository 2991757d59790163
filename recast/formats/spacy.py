"""spaCy's DocBin. Its documents are turned into CoNLL-U, which then is read like any other."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from typing_extensions import override

from recast.annotation.examples import Example
from recast.annotation.given import UNANNOTATED
from recast.core.errors import InputError, first_line, unknown_name
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.conllu.names import MARKS_KEY
from recast.formats.conllu.reading import read_sentences
from recast.storage.text_files import MAX_WHOLE_BYTES, open_bytes, refuse_oversize

_ENTITIES = "ents"


@dataclass(frozen=True, eq=False)
class _Converted(InputFile):
    """A file whose lines are in memory."""

    content: tuple[str, ...] = ()

    @override
    def lines(self) -> Iterator[str]:
        return iter(self.content)


def _documents(file: InputFile) -> list[Any]:
    """DocBin is compressed MessagePack, so reading it runs no code."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with open_bytes(file.path, file.encoding) as stream:
        refuse_oversize(file.path)
        packed = stream.read(MAX_WHOLE_BYTES)
    try:
        refuse_oversize(file.path, len(zlib.decompressobj().decompress(packed, MAX_WHOLE_BYTES + 1)))
        return list(DocBin().from_bytes(packed).get_docs(Vocab()))
    except (zlib.error, ValueError, KeyError, TypeError, IndexError, AssertionError) as error:
        raise InputError(f"{file.path}: is not a DocBin that spaCy can read ({first_line(error)})") from error


def _layer_of_names(documents: list[Any], file: InputFile) -> str | None:
    """Where the names are: among the entities, or in a group of spans."""
    layers = sorted({name for doc in documents for name, group in doc.spans.items() if len(group)})
    if any(doc.ents or (doc.has_annotation("ENT_IOB") and not layers) for doc in documents):
        layers.insert(0, _ENTITIES)
    named = file.columns.get("tags")
    if named and named not in layers:
        raise unknown_name("group of spans", named, layers)
    if len(layers) > 1 and not named and file.wanted == "names":
        raise InputError(f"{file.path}: has spans in {' and '.join(layers)}; choose with --column tags={layers[0]}")
    return named or next(iter(layers), None)


def _sentence_lines(tokens: list[Any], names: list[Any] | None) -> Iterator[str]:
    number_of = {token.i: number for number, token in enumerate(tokens, 1)}
    marks = defaultdict(list)
    for name in names or ():
        if inside := [number_of[token.i] for token in name if token.i in number_of]:
            marks[inside[0]].append(f"{quote(name.label_ or 'entity', safe='')}:{inside[0]}-{inside[-1]}")
    has_tree = any(token.dep_ for token in tokens)
    for number, token in enumerate(tokens, 1):
        heads = (number_of[head.i] for head in token.ancestors if head.i in number_of)
        misc = "" if names is None else f"{MARKS_KEY}={','.join(marks[number]) or '_'}"
        cells = [number, token.text, token.lemma_, token.pos_, token.tag_, token.morph]
        cells += [next(heads, 0) if has_tree else "", token.dep_, "", misc]
        yield "\t".join(" ".join(str(cell).split()) or "_" for cell in cells) + "\n"


def _sentences(doc: Any, names: list[Any] | None) -> Iterator[list[Any]]:
    """The tokens of each sentence, without white space. Sentences that a name joins stay together."""
    inside_names = {index for name in names or () for index in range(name.start + 1, name.end)}
    starts = [token.i for token in doc[1:] if token.is_sent_start and token.i not in inside_names]
    for start, end in zip([0, *starts], [*starts, len(doc)]):
        if tokens := [token for token in doc[start:end] if token.text.strip()]:
            yield tokens


class Spacy(Format):
    """spaCy's DocBin, with its tags, features, dependencies, and entities or spans."""

    suffixes = (".spacy",)
    turn = 10
    layout = "conllu"
    column_roles = ("tags",)

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        documents = _documents(file)
        layer = _layer_of_names(documents, file)
        lines = []
        numbers = []
        for number, doc in enumerate(documents, 1):
            names = None if layer is None else list(doc.ents if layer == _ENTITIES else doc.spans.get(layer, ()))
            lines.append(f"# newdoc id = {number}\n")
            for tokens in _sentences(doc, names):
                # spaCy tells a word that nobody annotated from one outside every entity.
                is_whole = all(token.ent_iob for token in tokens) if layer == _ENTITIES else layer in doc.spans
                lines += [] if is_whole or not layer else [f"# {UNANNOTATED} = some words\n"]
                lines += [*_sentence_lines(tokens, names), "\n"]
                numbers.append(number)
        converted = _Converted(**vars(replace(file, columns={})), content=tuple(lines))
        for number, example in zip(numbers, read_sentences(converted)):
            example.source = f"{file.path.name}:{number}"
            yield example


FORMAT = Spacy
