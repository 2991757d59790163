"""The encoder and the baselines that suit a dataset's language."""

from collections.abc import Iterator, Mapping
from typing import Any

from recast.core.errors import InputError
from recast.core.languages import languages_text
from recast.dataset.folder import Dataset
from recast.models.encoder import DEFAULT_ENCODER, Encoder

# The smaller multilingual MiniLM knows too little syntax: it gets 70% of German cases, where this gets 88%.
MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"
_ENGLISH_VECTORS = "spacy"


def default_encoder(dataset: Dataset) -> str:
    """The name of a small encoder for English, or of a multilingual one for a dataset in another language."""
    return DEFAULT_ENCODER if dataset.about.is_english else MULTILINGUAL_ENCODER


def with_language_defaults(options: Mapping[str, Any], dataset: Dataset) -> dict[str, Any]:
    """The options of a study, with the encoder and the baselines filled in where the user left them open."""
    given = {name: value for name, value in options.items() if value is not None}
    defaults: dict[str, Any] = {"encoders": (default_encoder(dataset),)}
    if not dataset.about.is_english:
        defaults["baselines"] = ("random",)
    return defaults | given


def refuse_english_vectors(names: tuple[str, ...], dataset: Dataset) -> None:
    """Refuse spaCy's English vectors as a baseline for another language.

    They would give most of its words no vector, and any encoder would beat that.
    """
    if _ENGLISH_VECTORS in names and "en" not in dataset.about.languages:
        problem = f"is in {languages_text(dataset.about.languages)}, and the vectors of spacy are English"
        raise InputError(f"{dataset.path}: {problem}; use the baseline random, untrained:MODEL or fasttext:FILE")


def language_cautions(encoder: Encoder, dataset: Dataset) -> Iterator[str]:
    """Yield a warning if the default English encoder was named for another language."""
    if encoder.name == DEFAULT_ENCODER and not dataset.about.is_english:
        yield f"{encoder.name} knows only English, and the texts are in {languages_text(dataset.about.languages)}"
