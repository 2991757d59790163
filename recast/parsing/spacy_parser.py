"""spaCy's English models as a parser. Its identity needs no loaded model, so a cached build loads none."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.metadata import version
from itertools import accumulate, groupby
from typing import Any

from typing_extensions import override

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.models.encoder import DeviceOptions
from recast.models.pinned import ACCURATE_ENCODER, REVISIONS
from recast.models.spacy_models import DEFAULT_MODEL, model_folder
from recast.parsing import ACCURATE_TREES, SPACY_TREES
from recast.parsing.clearnlp import to_universal
from recast.parsing.learned import shipped
from recast.parsing.parser import Parser, SpacyOptions, installed_version
from recast.parsing.repair import repair_all
from recast.storage.hashes import folder_hash
from recast.storage.reading import read_settings

BATCH_WORDS = 2500  # Memory grows with a batch's words, not with its texts.
_CORRECTED_MODELS = ("core_web_sm", "core_web_md", "core_web_lg")  # It knows the errors of this family, not of others.
_DAMAGED = "the model is damaged: replace it, or if recast fetched it, run `recast cache --clear models`"


class SpacyParser(Parser):
    """A spaCy model, whose trees are converted to Universal Dependencies, repaired and corrected."""

    Options = SpacyOptions
    can_be_accurate = True

    @property
    def _model(self) -> str:
        return (self.argument or DEFAULT_MODEL) if self.name.partition(":")[0] == "spacy" else self.name

    @override
    def prepare(self, progress: Progress) -> None:
        model_folder(self._model, progress)

    @override
    def models(self) -> dict[str, Json]:
        return {ACCURATE_ENCODER: {"revision": REVISIONS[ACCURATE_ENCODER]}} if self.options.accurate else {}

    @cached_property
    def _weights(self) -> str:
        """All of the folder: two models trained by a user can share a name, a version and all but one part."""
        return folder_hash(model_folder(self._model))

    @override
    def describe(self) -> Json:
        folder = model_folder(self._model)
        if not (folder / "parser" / "model").exists():
            raise InputError(f"{self.name}: this spaCy model has no dependency parser")
        if "curated_transformer" in (folder / "config.cfg").read_text(encoding="utf-8"):
            installed_version("spacy-curated-transformers", extra="trf")
        try:
            meta = read_settings(folder / "meta.json")
        except InputError as error:
            raise InputError(f"{error}; {_DAMAGED}") from error
        return {
            "name": f"{meta.get('lang')}_{meta.get('name')}",
            "version": meta.get("version"),
            "weights": self._weights[:12],
            "spacy": version("spacy"),
            "pretokenized": self.options.pretokenized,
            "conversion": f"{SPACY_TREES}, {ACCURATE_TREES}" if self.options.accurate else str(SPACY_TREES),
        }

    @override
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        nlp = load_spacy(self._model, self._weights)
        sentences = _parse_with_spacy(nlp, [text.split() for text in texts] if self.options.pretokenized else texts)
        sentences = repair_all(sentences, lambda token_lists: _parse_with_spacy(nlp, token_lists))
        device = DeviceOptions.among(self.options)
        if self.options.accurate:
            return _analysed_accurately(sentences, device)
        if self.options.correct_trees and nlp.meta["name"] in _CORRECTED_MODELS:
            return shipped.load_corrector(shipped.TREES, device).predict(sentences)
        return sentences


def _analysed_accurately(sentences: Sequence[Sentence], device: DeviceOptions) -> list[Sentence]:
    """The corrected trees. Their roles are found too, while the encoder's vectors are at hand."""
    corrector = shipped.load_corrector(shipped.ACCURATE_TREES, device)
    labeller = shipped.load_labeller(shipped.ACCURATE_ROLES, device)
    vectors = corrector.vectors_of(sentences)
    trees = corrector.predict(sentences, vectors)
    for tree, roles in zip(trees, labeller.predict(trees, vectors)):
        tree.found_roles = roles
    return trees


@lru_cache(maxsize=2)
def load_spacy(name: str, _weights: str = "") -> Any:
    """The spaCy pipeline, without its finder of names. `_weights` tells a changed folder from the earlier one."""
    import spacy
    from thinc.api import NumpyOps

    try:
        nlp = spacy.load(model_folder(name), exclude=["ner"])
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name} ({first_line(error)}); {_DAMAGED}") from error
    faster = NumpyOps(use_blis=False)  # numpy's own BLAS gives the same trees, and saves over a quarter of the time.
    for model in (part.model for _, part in nlp.pipeline if hasattr(getattr(part, "model", None), "walk")):
        for layer in (layer for layer in model.walk() if type(layer.ops) is NumpyOps):
            layer.ops = faster
    return nlp


def _parse_with_spacy(nlp: Any, inputs: Sequence[str | list[str]]) -> list[Sentence]:
    from spacy.tokens import Doc
    from threadpoolctl import threadpool_limits

    if not inputs:
        return []
    sentences: list[Sentence] = []
    # Outside a zone the vocabulary grows with the corpus. More threads would only spin.
    with nlp.memory_zone(), threadpool_limits(1, "blas"):
        docs = [nlp.make_doc(item) if isinstance(item, str) else Doc(nlp.vocab, words=item) for item in inputs]
        for _, batch in groupby(zip(docs, accumulate(map(len, docs))), key=lambda pair: pair[1] // BATCH_WORDS):
            sentences += map(sentence_from_spacy, nlp.pipe((doc for doc, _ in batch), batch_size=BATCH_WORDS))
    return sentences


def sentence_from_spacy(doc: Any) -> Sentence:
    """A parsed spaCy Doc, with its relations converted to Universal Dependencies."""
    words = [
        Word(t.i, t.text, t.lemma_.lower() or t.lower_, t.pos_, t.tag_, ROOT if t.head.i == t.i else t.head.i, t.dep_)
        for t in doc
    ]
    return to_universal(words)
