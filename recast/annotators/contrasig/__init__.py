"""Contradiction signatures (Chen & Gao 2022, 4.3): the phrase of each sentence that clashes with the other."""

import re
from dataclasses import replace
from typing import Any

from recast.annotation.examples import CONTRADICTION
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence
from recast.annotators.alignment.asking import AlignerOptions, known_nli, rounded, too_long_to_align
from recast.annotators.contrasig.clash import Clash
from recast.annotators.contrasig.mismatch import FEW_WORDS, differing_words, mismatches
from recast.annotators.contrasig.negation import negation_clashes
from recast.annotators.contrasig.phrases import tagged_clash
from recast.annotators.models import NO_MODEL, AskedModel, ask, model_identity, needing_models
from recast.core.identity import Stage
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Origins, Spelling
from recast.tasks.task import Annotation, Annotator, Item, Task, token_targets

TAGGING = Stage("signatures", 1)  # With the shipped weights of the tagger.
# Outside a negation's signature, how many words of one sentence the other may lack for a rule to be sure.
SPARE_WORDS = 1
SHORT_SENTENCE = 22  # words

# A rule's confidence: about the share of its words that Chen & Gao marked too, without and with a doubt.
RULE_CONFIDENCE = 0.9
DOUBTED_CONFIDENCE = 0.6


def _ruled(item: Item) -> list[Clash] | Rejection:
    premise, hypothesis = item.sentences
    return negation_clashes(premise, hypothesis) or mismatches(premise, hypothesis, item.options.wordnet)


def _denies_a_scene(sentence: Sentence) -> bool:
    """As "There is no dog barking" does, however the other sentence words that scene."""
    return sentence[0].xpos == "EX" and any(word.xpos == "VBG" for word in sentence)


def _is_sure(item: Item, clashes: list[Clash]) -> bool:
    """The rules were written for sentences that are nearly the same. In any others the tagger does better."""
    ours, theirs, _ = differing_words(*item.sentences)
    marked_ours = {index for clash in clashes for index in clash.first}
    marked_theirs = {index for clash in clashes for index in clash.second}
    spare_ours = sum(word.index not in marked_ours for word in ours)
    spare_theirs = sum(word.index not in marked_theirs for word in theirs)
    spare = max(spare_ours, spare_theirs)
    if clashes[0].kind != "negation":
        return not spare and max(len(ours), len(theirs)) <= FEW_WORDS
    if clashes[0].rule == "there-is-no" and any(map(_denies_a_scene, item.sentences)):
        return max(map(len, item.sentences)) <= SHORT_SENTENCE
    return spare <= SPARE_WORDS


def _record(item: Item, clashes: list[Clash]) -> Record:
    premise, hypothesis = item.sentences
    marked: dict[int, tuple[str, str]] = {}
    for clash in clashes:
        marked |= dict.fromkeys(clash.first, ("contra-sig1", clash.rule))
        marked |= {len(premise) + index: ("contra-sig2", clash.rule) for index in clash.second}
    targets = token_targets(len(premise) + len(hypothesis), marked, otherwise="none")
    doubts = [clash.doubt for clash in clashes if clash.doubt]
    confidence = clashes[0].confidence or (DOUBTED_CONFIDENCE if doubts else RULE_CONFIDENCE)
    return item.record(targets, flags=doubts, kind=clashes[0].kind, confidence=confidence)


def ruled_record(item: Item) -> Record | None:
    """None where the rules are not sure."""
    clashes = _ruled(item)
    return _record(item, clashes) if isinstance(clashes, list) and _is_sure(item, clashes) else None


def modelled_record(item: Item, probabilities: list[float]) -> Record:
    """From the tagger's probability for each word."""
    record = _record(item, [tagged_clash(item.sentences, probabilities, item.options.wordnet)])
    # The words that it left unmarked have no rule, but are its choice too.
    targets = [target if target.info else target.but(origin="model") for target in record.targets]
    return replace(record, targets=targets)


def word_probabilities(model: AskedModel, pairs: list[Any]) -> list[list[float] | None]:
    """For each pair, the tagger's probability that each word clashes. None for one that is too long."""
    from recast.annotators.alignment.attention import readings
    from recast.annotators.contrasig.tagger import LAYERS, evidence_of, shipped_tagger

    nli = known_nli(model)
    tagger = shipped_tagger(nli.device)
    found = {
        number: rounded(tagger.predict(evidence_of(pairs[number], reading)))
        for number, reading in readings(nli, pairs, LAYERS)
    }
    return [found.get(number) for number in range(len(pairs))]


def _says_the_same(item: Item) -> Rejection | None:
    """With nothing to choose from, a model would mark words that agree."""
    ours, theirs, _ = differing_words(*item.sentences)
    if ours or theirs:
        return None
    clashes = _ruled(item)
    return clashes if isinstance(clashes, Rejection) else None


def _by_model(items: list[Item]) -> list[Annotation]:
    answers = ask(items[0].options.nli_model, items, word_probabilities, TAGGING)
    too_long = Rejection("too-long", "the pair is longer than the NLI model takes")
    return [modelled_record(item, answer) if answer else too_long for item, answer in zip(items, answers)]


def _by_rules_alone(item: Item) -> Annotation:
    clashes = _ruled(item)
    return clashes if isinstance(clashes, Rejection) else _record(item, clashes)


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """Each pair's record: by the rules where they are sure, and else by the NLI model."""
    options = items[0].options
    if NO_MODEL in (options.nli_model, options.aligner):
        return list(map(_by_rules_alone, items))
    ruled = [
        ruled_record(item) or _says_the_same(item) or (too_long_to_align(item) and _by_rules_alone(item))
        for item in items
    ]
    rest = [item for item, result in zip(items, ruled) if result is None]
    with needing_models("With --nli-model none the rules work alone, and give fewer records and other labels"):
        found = iter(_by_model(rest) if rest else [])
    return [result or next(found) for result in ruled]


def _respelt(label: str) -> str:
    """Chen & Gao's seven labels reduce to three by their last digit."""
    kind = re.fullmatch(r"(?:negative|antonym|general)([12])", label)
    if kind:
        return f"contra-sig{kind[1]}"
    return "none" if label == "unalign_word" else label


def _model_identities(options: AlignerOptions) -> list[str | None]:
    return [] if NO_MODEL in (options.nli_model, options.aligner) else [model_identity(options.nli_model)]


TASK = Task.of(
    load_schema("contrasig"),
    Annotator(
        annotate_batch=annotate_batch,
        labels=(CONTRADICTION,),
        tallies=("kind",),
        options=AlignerOptions,
        depends_on=_model_identities,
        features=False,
        language="en",
        version=6,
    ),
    Drawing(notes=("kind", "confidence")),
    Origins("rule", {"nli-model": "model"}),
    Spelling(_respelt, unlabelled="none"),
    origin="Chen & Gao 2022",
)
