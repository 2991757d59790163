"""Choosing the layer of annotations that becomes a dataset's targets, and the label of each annotation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from recast.core.errors import InputError, unknown_name
from recast.formats.common.tools.texts import (
    BARE_LABEL,
    REJECT_LABEL,
    RELATION_LAYER,
    SPAN_LAYER,
    Annotation,
    ToolRelation,
    ToolSpan,
    ToolText,
)

_NOT_A_LABEL = "identifier"  # INCEpTION's named entities have this link to a knowledge base before their `value`.


def labelled_spans(text: ToolText) -> Iterator[ToolSpan]:
    """A text's spans, less those with the labels that recast gave the tool for its own use."""
    return (span for span in text.spans if span.label not in (BARE_LABEL, REJECT_LABEL))


@dataclass(frozen=True)
class Choice:
    """The layers that were chosen, and for every layer the feature that labels it.

    span_layers: those of the targets, or if the targets are relations, those of the spans that they join.
    label_features: None for a layer whose annotations have labels of their own, and "" for one that has no labels.
    """

    span_layers: frozenset[str]
    relation_layers: frozenset[str]
    label_features: dict[str, str | None]
    of_relations: bool

    def spans(self, text: ToolText) -> list[ToolSpan]:
        """The text's spans in the chosen layers."""
        return [span for span in labelled_spans(text) if span.layer in self.span_layers]

    def relations(self, text: ToolText) -> list[ToolRelation]:
        """The text's relations in the chosen layers."""
        return [relation for relation in text.relations if relation.layer in self.relation_layers]

    def label_and_attributes(self, annotation: Annotation) -> tuple[str | None, dict[str, str]]:
        """In a layer without any label, each annotation takes the layer's name."""
        feature = self.label_features[annotation.layer]
        attributes = dict(annotation.attributes)
        if feature is None:
            return annotation.label, attributes
        return (attributes.pop(feature, None) if feature else annotation.layer), attributes


class Layers:
    """The layers in which some texts have annotations, and how many each has."""

    def __init__(self, texts: Sequence[ToolText]) -> None:
        self.of_spans: Counter[str] = Counter()
        self.of_relations: Counter[str] = Counter()
        self._joined: dict[str, set[str]] = defaultdict(set)
        self._labelled: set[str] = set()
        self._used_features: dict[str, set[str]] = defaultdict(set)
        self._declared_features: dict[str, list[str]] = {}
        for text in texts:
            self._declared_features |= text.features
            self._count(labelled_spans(text), self.of_spans)
            self._count(text.relations, self.of_relations)
            for relation in text.relations:
                self._joined[relation.layer] |= {relation.source.layer, relation.target.layer}

    def _count(self, annotations: Iterable[Annotation], counts: Counter[str]) -> None:
        for annotation in annotations:
            counts[annotation.layer] += 1
            self._used_features[annotation.layer].update(annotation.attributes)
            if annotation.label is not None:
                self._labelled.add(annotation.layer)

    @property
    def names(self) -> list[str]:
        """Of the layers of spans, and then of those of relations."""
        return [*self.of_spans, *self.of_relations]

    def _label_feature(self, layer: str) -> str | None:
        """The first feature that is ever set, unless the layer's annotations have labels of their own."""
        if layer in self._labelled:
            return None
        used = [name for name in self._declared_features.get(layer, ()) if name in self._used_features[layer]]
        return min(used, key=lambda name: name == _NOT_A_LABEL, default="")

    def _only(self, kind: str) -> list[str]:
        found = list(self.of_spans if kind == SPAN_LAYER else self.of_relations)
        if len(found) > 1:
            raise InputError(f"the files have several layers of {kind}: {', '.join(found)}; choose with --layer NAME")
        return found

    def _named(self, name: str, label_features: dict[str, str | None]) -> list[str]:
        """The layers that NAME or NAME.FEATURE stands for. A feature is noted in `label_features`."""
        by_lower = {layer.lower(): layer for layer in self.names}
        if name.rpartition(".")[2].lower() in by_lower:  # It may have its package, as in webanno.custom.Referent.
            return [by_lower[name.rpartition(".")[2].lower()]]
        if name in (SPAN_LAYER, RELATION_LAYER):
            return self._only(name)
        layer_name, _, feature = name.rpartition(".")
        if not layer_name:
            raise unknown_name("layer", name, self.names)
        layers = self._named(layer_name, label_features)
        for layer in layers:
            if feature not in self._used_features[layer]:
                raise unknown_name(f"feature of {layer}", feature, sorted(self._used_features[layer]))
            label_features[layer] = feature
        return layers

    def choose(self, names: str | None, kind: str | None = None) -> Choice:
        """The layers that `names` lists with commas. By default the one layer that fits the schema's `kind`."""
        label_features = {layer: self._label_feature(layer) for layer in self.names}
        if not names:
            has_only_relations = kind is None and self.of_relations and not self.of_spans
            names = RELATION_LAYER if kind == "edge" or has_only_relations else SPAN_LAYER
        chosen: set[str] = set()
        for name in names.split(","):
            chosen.update(self._named(name.strip(), label_features))
        relations = chosen & self.of_relations.keys()
        of_relations = bool(relations) or names == RELATION_LAYER
        if kind and of_relations != (kind == "edge"):
            held = "relations" if of_relations else "spans"
            raise InputError(f"the layer {names} holds {held}, but the schema's kind is {kind}")
        spans = (chosen - relations).union(*(self._joined[layer] for layer in relations))
        if of_relations and not relations:
            spans = set(self.of_spans)
        return Choice(frozenset(spans), frozenset(relations), label_features, of_relations)

    def choose_all(self, *, of_relations: bool) -> Choice:
        """Every layer of spans, and with `of_relations` of relations too. Each annotation must have its own label."""
        label_features: dict[str, str | None] = {layer: self._label_feature(layer) or None for layer in self.names}
        relations = frozenset(self.of_relations if of_relations else ())
        return Choice(frozenset(self.of_spans), relations, label_features, of_relations)
