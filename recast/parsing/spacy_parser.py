"""spaCy's pipelines as a parser. Its identity needs no loaded model, so a cached build loads none."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from importlib.metadata import version
from itertools import accumulate, groupby
from typing import Any

from typing_extensions import override

from recast.annotation.given import Layer
from recast.annotation.sentence import ROOT, Sentence, Word, without_spaces
from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH
from recast.core.progress import Progress
from recast.models.encoder import DeviceOptions
from recast.models.pinned import ACCURATE_ENCODER, REVISIONS
from recast.models.spacy_models import DEFAULT_MODEL, PINNED, model_folder
from recast.parsing import ACCURATE_TREES, OTHER_TREES, SPACY_TREES
from recast.parsing.clearnlp import to_universal
from recast.parsing.learned import shipped
from recast.parsing.parser import Parser, SpacyOptions, installed_version
from recast.parsing.repair import repair_all
from recast.storage.hashes import folder_hash
from recast.storage.reading import read_settings
from recast.storage.word_lists import word_lists

BATCH_WORDS = 2500  # Memory grows with a batch's words, not with its texts.
_CORRECTED_MODELS = ("core_web_sm", "core_web_md", "core_web_lg")  # It knows the errors of this family, not of others.
_UNIVERSAL = word_lists(__file__, "languages")["relations"]["universal"]
_DAMAGED = "the model is damaged: replace it, or if recast fetched it, run `recast cache --clear models`"


class SpacyParser(Parser):
    """A spaCy pipeline. What becomes of its trees depends on their relations.

    Those of the English pipelines are converted to Universal Dependencies, repaired and corrected. Those that are UD's
    already are kept. Any others are dropped, so that no task can take them for UD's.
    """

    Options = SpacyOptions
    can_be_accurate = True

    @property
    def _model(self) -> str:
        return (self.argument or DEFAULT_MODEL) if self.name.partition(":")[0] == "spacy" else self.name

    @cached_property
    def _meta(self) -> Json:
        folder = model_folder(self._model)
        try:
            return read_settings(folder / "meta.json")
        except InputError as error:
            raise InputError(f"{error}; {_DAMAGED}") from error

    @property
    @override
    def language(self) -> str | None:
        code = self._model.partition("_")[0] if self._model in PINNED else self._meta.get("lang")
        return None if code == "xx" else code

    @property
    def _other_relations(self) -> list[str]:
        """Those of its relations that Universal Dependencies lacks."""
        relations = self._meta.get("labels", {}).get("parser", ())
        return [name for name in relations if name.partition(":")[0].lower() not in _UNIVERSAL]

    @property
    def _is_converted(self) -> bool:
        return self.language == ENGLISH and bool(self._other_relations)

    @override
    def lacks(self, layer: Layer) -> str | None:
        if layer == "dependencies" and not (model_folder(self._model) / "parser" / "model").exists():
            return f"the spaCy model {self.name} has no dependency parser"
        if layer == "dependencies" and self._other_relations and not self._is_converted:
            return (
                f"the relations of {self.name} ({', '.join(self._other_relations[:4])}, ...) are not those of "
                "Universal Dependencies; give a treebank, or pass --parser stanza"
            )
        return None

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
        meta = self._meta
        if self.language == ENGLISH and (reason := self.lacks("dependencies")):
            raise InputError(reason)
        if self.options.accurate and not self._is_converted:
            raise InputError(f"--accurate corrects the trees of spaCy's English models, and not those of {self.name}")
        if "curated_transformer" in (folder / "config.cfg").read_text(encoding="utf-8"):
            installed_version("spacy-curated-transformers", extra="trf")
        stage = SPACY_TREES if self._is_converted else OTHER_TREES
        described = {
            "name": f"{meta.get('lang')}_{meta.get('name')}",
            "version": meta.get("version"),
            "weights": self._weights[:12],
            "spacy": version("spacy"),
            "pretokenized": self.options.pretokenized,
            "conversion": f"{SPACY_TREES}, {ACCURATE_TREES}" if self.options.accurate else str(stage),
        }
        if meta.get("license") not in (None, "", "MIT"):  # Other terms than recast's own are for the card to state.
            described["licence"] = meta["license"]
        return described

    @override
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        nlp = load_spacy(self._model, self._weights)
        inputs = [text.split() for text in texts] if self.options.pretokenized else texts
        if not self._is_converted:
            return _parse_with_spacy(nlp, inputs, partial(_as_found, with_tree=not self.lacks("dependencies")))
        sentences = _parse_with_spacy(nlp, inputs, sentence_from_spacy)
        sentences = repair_all(sentences, lambda token_lists: _parse_with_spacy(nlp, token_lists, sentence_from_spacy))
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
    except ImportError as error:
        raise InputError(f"{name} needs another package ({first_line(error)})") from error
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name} ({first_line(error)}); {_DAMAGED}") from error
    faster = NumpyOps(use_blis=False)  # numpy's own BLAS gives the same trees, and saves over a quarter of the time.
    for model in (part.model for _, part in nlp.pipeline if hasattr(getattr(part, "model", None), "walk")):
        for layer in (layer for layer in model.walk() if type(layer.ops) is NumpyOps):
            layer.ops = faster
    return nlp


def _parse_with_spacy(
    nlp: Any, inputs: Sequence[str | list[str]], convert: Callable[[Any], Sentence]
) -> list[Sentence]:
    from spacy.tokens import Doc
    from threadpoolctl import threadpool_limits

    if not inputs:
        return []
    sentences: list[Sentence] = []
    # Outside a zone the vocabulary grows with the corpus. More threads would only spin.
    with nlp.memory_zone(), threadpool_limits(1, "blas"):
        docs = [nlp.make_doc(item) if isinstance(item, str) else Doc(nlp.vocab, words=item) for item in inputs]
        for _, batch in groupby(zip(docs, accumulate(map(len, docs))), key=lambda pair: pair[1] // BATCH_WORDS):
            sentences += map(convert, nlp.pipe((doc for doc, _ in batch), batch_size=BATCH_WORDS))
    return sentences


def _as_found(doc: Any, *, with_tree: bool) -> Sentence:
    """A Doc with the pipeline's own tags and features. Without its tree, every word is a root."""
    words = []
    for token in doc:
        head = token.head.i if with_tree and token.head.i != token.i else ROOT
        relation = token.dep_.lower() if with_tree else ""
        lemma = token.lemma_.lower() or token.lower_
        upos = token.pos_ or "_"
        words.append(Word(token.i, token.text, lemma, upos, token.tag_, head, relation, token.morph.to_dict()))
    return without_spaces(words)


def sentence_from_spacy(doc: Any) -> Sentence:
    """A parsed spaCy Doc, with its relations converted to Universal Dependencies."""
    words = [
        Word(t.i, t.text, t.lemma_.lower() or t.lower_, t.pos_, t.tag_, ROOT if t.head.i == t.i else t.head.i, t.dep_)
        for t in doc
    ]
    return to_universal(words)
