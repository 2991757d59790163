"""A trained probe by itself: saved, loaded, and applied to new text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.core.arguments import checked
from recast.core.config import Results, takes
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.evaluation.label_sets import likely_labels
from recast.models.encoder import DeviceOptions, Encoder
from recast.models.learner import reading_model
from recast.models.loaded import IN_MEMORY, LoadedModel, encoder_named, named_models
from recast.probes.directions import Directions, directions_of
from recast.probes.features import Features, encoded_soundly
from recast.probes.training import Fitted
from recast.storage.weights import Weights

PROBE_VERSION = 1
Text = str | Sequence[str]


class ProbeDescription(Results):
    """What a saved probe records of itself. `pair` is true if it reads a premise and a hypothesis."""

    format_version: int = PROBE_VERSION
    task: str
    encoder: str
    encoder_description: Json
    twice: bool
    layer: int
    labels: list[str]
    pair: bool


@cache
def _tokenizer() -> Any:
    import spacy

    return spacy.blank("en").tokenizer


def _tokens(text: Text) -> list[str]:
    words = [token.text for token in _tokenizer()(" ".join(text.split()))] if isinstance(text, str) else list(text)
    if not words or any(len(word.split()) != 1 for word in words):
        raise InputError("give a text that is not empty, or a list of tokens without spaces")
    return words


def _checked_spans(spans: Sequence[Any] | None, arity: int, tokens: list[str]) -> np.ndarray:
    """A user's spans as an array of targets by spans by (start, end). By default each token is a vertex."""
    if spans is None and arity == 1:
        spans = [(place, place + 1) for place in range(len(tokens))]
    with suppress(ValueError, TypeError):
        array = np.array(spans, int).reshape(len(spans or ()), arity, 2)
        starts = array[..., 0]
        ends = array[..., 1]
        if len(array) and ((starts >= 0) & (starts < ends) & (ends <= len(tokens))).all():
            return array
    wanted = "a span" if arity == 1 else "two spans"
    numbered = " ".join(f"{place}:{token}" for place, token in enumerate(tokens))
    raise InputError(f"give {wanted} (start, end) for each target, within {numbered}")


@dataclass
class Probe:
    """A trained probe, which labels new text. `load_probe` opens one, and `Study.probes` has those of a study.

    Attributes:
        about: its task, its labels, and the encoder and layer that it reads.
        fitted: its network.
        options: where its encoder runs, as `device`, `dtype` and `batch_tokens`.
    """

    about: ProbeDescription
    fitted: Fitted
    options: Json = field(default_factory=dict)

    def directions(self) -> Directions:
        """A linear probe as plain tensors, which apply to the hidden states of its model as they are."""
        return directions_of(self.fitted, self.about.layer, self.about.labels)

    @checked
    def save(self, path: str | Path) -> Path:
        """Write the probe as safetensors, and return the path. The file names the encoder, and does not hold it."""
        head = self.fitted.to_weights()
        Fitted.write(Path(path), Weights(self.about.to_json() | head.about, head.arrays))
        return Path(path)

    @cached_property
    def _encoder(self) -> Encoder:
        given = self.options.get("encoder")
        was_in_memory = self.about.encoder.endswith(IN_MEMORY)
        if was_in_memory and not given:
            raise InputError(f"this probe reads {self.about.encoder}; give that to load_probe as its `encoder`")
        (name,), in_memory = named_models(given or self.about.encoder)
        encoder = encoder_named(name, in_memory, **self.options, twice=self.about.twice)
        # A model in memory has no revision, and a user may want to see what the probe says once it is patched.
        for key in ("model", "tokenizer") if was_in_memory or in_memory else ("revision", "tokenizer", "untrained"):
            in_training = self.about.encoder_description.get(key)
            if encoder.describe().get(key) != in_training:
                advice = "name the one that it was trained on with --encoder, as a folder or NAME@REVISION"
                raise InputError(f"{encoder.name} is not this probe's encoder, whose {key} was {in_training}; {advice}")
        return encoder

    @checked
    def predict(self, text: Text, hypothesis: Text | None = None, *, spans: Sequence[Any] | None = None) -> Record:
        """Label spans of a new text.

        Args:
            text: a sentence, which spaCy's tokenizer divides, or a list of tokens.
            hypothesis: the second sentence, for a probe of pairs. Its tokens are numbered after those of `text`.
            spans: a span (start, end) for each vertex target, or two for each edge. By default a vertex probe
                labels each token.

        Returns:
            A record with a target for each answer, whose `info` has its probability.
        """
        if self.about.pair and hypothesis is None:
            raise InputError(f"{self.about.task} is about pairs; give a hypothesis too")
        sides = [_tokens(side) for side in (text, hypothesis) if side is not None]
        tokens = [token for side in sides for token in side]
        asked = _checked_spans(spans, self.fitted.network.arity, tokens)
        (encoded,) = encoded_soundly(self._encoder, [" ".join(tokens)], [self.about.layer])
        features = Features(encoded.vectors[0], np.array(encoded.starts)[asked])
        probabilities = self.fitted.probabilities(features, np.arange(len(asked)))
        info = {} if hypothesis is None else {"boundary": len(sides[0])}
        return Record("1", " ".join(tokens), self._targets(asked, probabilities), info)

    def _targets(self, spans: np.ndarray, probabilities: np.ndarray) -> list[Target]:
        """A target for each label that the probe gives to each of the spans."""
        if self.fitted.has_label_sets:
            answered = np.argwhere(likely_labels(probabilities))
        else:
            answered = np.column_stack([np.arange(len(probabilities)), probabilities.argmax(1)])
        targets = []
        for number, label in answered:
            first, *rest = map(tuple, spans[number].tolist())
            info = {"probability": float(probabilities[number, label])}
            targets.append(Target(first, self.about.labels[label], rest[0] if rest else None, info))
        return targets


@takes(DeviceOptions)
def load_probe(path: str | Path, *, encoder: str | Path | LoadedModel | None = None, **options: Any) -> Probe:
    """Open a probe that `Probe.save`, or `probe` with `save_probes`, wrote.

    Args:
        path: the probe's .safetensors file.
        encoder: where the probe's encoder is now, if that has moved or is in memory.

    Returns:
        The probe, whose `predict` labels new text.

    Example:
        >>> built = recast.build("monotonicity", "fixtures/quantifiers.tsv", "marks", limit=60)
        >>> study = recast.probe(built.path, "random", heads="linear", baselines="none", seeds=1)
        >>> file = study.probes["random", "linear"].save("probe.safetensors")
        >>> record = recast.load_probe(file).predict("No dog barks.")
        >>> [target.span1 for target in record.targets]
        [(0, 1), (1, 2), (2, 3), (3, 4)]
    """
    DeviceOptions.of(**options)  # A wrong option is refused now, and not at the first prediction.
    with reading_model(path, Fitted.name, "`recast probe --save-probes` writes them"):
        weights = Fitted.read(Path(path))
        about = ProbeDescription.model_validate(weights.about)
        return Probe(about, Fitted.from_weights(weights), {**options, "encoder": encoder})
