"""The ways of scoring a model, and choosing the one that fits a model and some items."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from recast.annotation.examples import CONTRADICTION, NEUTRAL, NOT_ENTAILED
from recast.behaviour.items import Item, PairItem, with_two_labels
from recast.behaviour.scorers.base import Scorer
from recast.behaviour.scorers.inference import ClassifierScorer, PromptScorer
from recast.behaviour.scorers.surprisal import CausalScorer, MaskedScorer
from recast.behaviour.settings import ScoringOptions
from recast.core.errors import InputError
from recast.models.checkpoints import Checkpoint
from recast.models.nli import nli_labels

CLASSIFIER = "a classifier"
CAUSAL = "a causal language model"
MASKED = "a masked language model"


def _kind_of(checkpoint: Checkpoint) -> str:
    """What the model was saved as."""
    from transformers.models.auto import modeling_auto

    config = checkpoint.config
    saved_as = next(iter(config.architectures or ()), "")
    if saved_as.endswith("ForSequenceClassification"):
        return CLASSIFIER
    with suppress(InputError):
        if nli_labels(config, checkpoint.name):
            return CLASSIFIER
    if config.is_encoder_decoder:
        return "an encoder-decoder"
    is_decoder = getattr(config, "is_decoder", False)
    if config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not is_decoder:
        is_bare = saved_as == modeling_auto.MODEL_MAPPING_NAMES.get(config.model_type)
        return "an encoder without a head" if is_bare else MASKED
    return CAUSAL if config.model_type in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES else "of no known kind"


def _has_two_labels(pairs: Sequence[PairItem]) -> bool:
    return any(pair.label == NOT_ENTAILED for pair in pairs)


def in_common_labels(items: Sequence[Item], checkpoints: Sequence[Checkpoint]) -> tuple[list[Item], list[str]]:
    """The items with labels that every model can give, and a warning if that changed any.

    Where a model or a source knows only entailed and not entailed, a baseline of three labels would flatter it.
    """
    if not isinstance(items[0], PairItem):
        return list(items), []
    pairs = cast(Sequence[PairItem], items)
    classifiers = [checkpoint for checkpoint in checkpoints if _kind_of(checkpoint) == CLASSIFIER]
    two_way = [model.name for model in classifiers if NOT_ENTAILED in nli_labels(model.config, model.name)]
    if _has_two_labels(pairs):
        two_way.append("a source")
    if not two_way or not any(pair.label in (NEUTRAL, CONTRADICTION) for pair in pairs):
        return list(items), []
    warning = f"{two_way[0]} has two labels, so neutral and contradiction count as not entailed in every figure"
    return list(with_two_labels(pairs)), [warning]


def scorer_for(checkpoint: Checkpoint, items: Sequence[Item], options: ScoringOptions) -> Scorer:
    """The scorer for this kind of model on this kind of item. It loads no weights yet."""
    kind = _kind_of(checkpoint)
    if isinstance(items[0], PairItem):
        if kind == CLASSIFIER:
            return ClassifierScorer(checkpoint, options)
        if kind == CAUSAL:
            two_labels = _has_two_labels(cast(Sequence[PairItem], items))
            return PromptScorer(checkpoint, options, options.prompts, two_labels=two_labels)
        advice = "NLI pairs need an NLI classifier, which `recast finetune` trains, or a causal language model"
    else:
        if kind == CAUSAL:
            return CausalScorer(checkpoint, options)
        if kind == MASKED:
            return MaskedScorer(checkpoint, options, within_word=options.within_word)
        advice = "sentences to compare need a causal or a masked language model"
    raise InputError(f"{checkpoint.name} is {kind}; {advice}")
