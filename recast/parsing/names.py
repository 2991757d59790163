"""Finding the names in parsed sentences, with the recogniser of the parser's spaCy model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from recast.annotation.sentence import Phrase, Sentence
from recast.core.errors import InputError
from recast.core.text import plain_word
from recast.models.spacy_models import DEFAULT_MODEL, model_folder
from recast.parsing.parser import PARSERS

_SHARED_PARTS = ("tok2vec", "transformer")


@lru_cache(maxsize=1)
def _recogniser(parser: str) -> Any:
    import spacy

    kind, _, argument = parser.partition(":")
    if kind in PARSERS and kind != "spacy":
        raise InputError(f"the parser {kind} finds no names; give a spaCy model, or a source that has its own")
    nlp = spacy.load(model_folder((argument or DEFAULT_MODEL) if kind == "spacy" else parser))
    if "ner" not in nlp.pipe_names:
        raise InputError(f"{parser}: this spaCy model has no recogniser of names")
    needed = [name for name, part in nlp.pipeline if name in _SHARED_PARTS and "ner" in part.listening_components]
    nlp.select_pipes(enable=[*needed, "ner"])
    return nlp


def add_names(sentences: Sequence[Sentence], parser: str = DEFAULT_MODEL) -> None:
    """Set `names` on each sentence that has none from its source or its parser."""
    lacking = [sentence for sentence in sentences if sentence.names is None]
    if not lacking:
        return
    from spacy.tokens import Doc

    nlp = _recogniser(parser)
    with nlp.memory_zone():
        docs = (Doc(nlp.vocab, words=list(map(plain_word, sentence.tokens))) for sentence in lacking)
        for sentence, doc in zip(lacking, nlp.pipe(docs, batch_size=64)):
            sentence.names = [Phrase(name.start, name.end, name.label_) for name in doc.ents]
