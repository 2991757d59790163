"""The tagger of contradiction signatures, from a language model's marks in MNLI and SNLI, and people's in e-SNLI."""

from collections.abc import Sequence

import numpy as np

from recast.annotators.contrasig.tagger import LAYERS, SHIPPED_TAGGER, Tagger, TaggerExample, evidence_of
from recast.core.json_rows import Json
from training.labelled import model_labelled_pairs, token_spans
from training.stored import report
from training.words_of import carries_content, owners, pair_items, pair_readings

SMALL_WORD_IMPORTANCE = 0.4  # Annotators differ most over these.
PEOPLES_IMPORTANCE = 2


def words_of(row: Json) -> list[str]:
    """Both sides, split at spaces."""
    return f"{row['premise']} {row['hypothesis']}".split()


def models_marks(row: Json, tokens: list[str]) -> np.ndarray:
    """Whether the language model marked the start of each token."""
    phrases = [range(*span) for _, span in row["targets"]]
    return np.array([any(start in phrase for phrase in phrases) for start, _ in token_spans(tokens)])


def peoples_marks(row: Json, tokens: list[str]) -> np.ndarray:
    """Annotators by tokens: whether that annotator marked the word in which the token starts."""
    cut = len(row["premise"].split())
    words = owners(tokens, words_of(row))
    return np.array([np.isin(words, [*first, *(cut + word for word in second)]) for first, second in row["marks"]])


def tagger_examples(rows: Sequence[Json]) -> list[TaggerExample]:
    """People's marks stand in place of the model's, where a row has them."""
    items = pair_items(rows)
    examples = {}
    for number, reading in pair_readings(items, LAYERS):
        row = rows[number]
        pair = [sentence.tokens for sentence in items[number].sentences]
        tokens = [*pair[0], *pair[1]]
        importance = np.where(list(map(carries_content, tokens)), 1, SMALL_WORD_IMPORTANCE)
        shares = models_marks(row, tokens)
        if "marks" in row:
            shares = peoples_marks(row, tokens).mean(0)
            importance *= PEOPLES_IMPORTANCE
        examples[number] = TaggerExample(evidence_of(pair, reading), shares, importance)
    return [examples[number] for number in sorted(examples)]


def train_signatures() -> None:
    """The shipped tagger. It learns from all that is not set aside."""
    rows = model_labelled_pairs("contrasig", "training", "read") + model_labelled_pairs("contrasig-esnli", "read")
    Tagger.fit(tagger_examples(rows), progress=report).save(SHIPPED_TAGGER)
