"""From a row and its parses to what an annotator receives."""

from collections.abc import Sequence

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.annotation.sentence import Sentence
from recast.core.errors import InputError
from recast.core.languages import ENGLISH
from recast.parsing.english_features import add_english_features
from recast.parsing.from_conllu import given_sentence, sentence_from_conllu
from recast.parsing.given_roles import add_given_phrases, with_given_roles
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item, Task


def _is_given(task: Task, example: Example) -> bool:
    """Whether the source's own annotation is all the analysis that the task needs."""
    return bool(example.conllu) if task.annotator.takes in (None, "roles") else task.finds_in_source(example)


def texts_to_parse(task: Task, example: Example) -> tuple[str, ...]:
    """The row's texts, if the task needs the parser for them."""
    parsed = task.annotator.reads == "parse" or (task.annotator.reads == "tree-or-parse" and not example.tree)
    return example.texts if parsed and not _is_given(task, example) and not task.screen(example) else ()


def _source_sentence(example: Example) -> Sentence:
    if example.given and example.given.text == example.texts[0]:
        return given_sentence(example.given)
    return sentence_from_conllu(example.conllu or "", example.roles)  # A task's `prepare` made this example.


def _parsed_sentences(example: Example, parses: Sequence[str], *, features: bool) -> list[Sentence]:
    sentences = list(map(Sentence.loads, parses))
    for sentence in sentences if features and example.language in (None, ENGLISH) else ():
        add_english_features(sentence)
    if sentences and example.roles is not None:
        sentences = [with_given_roles(sentences[0], example.texts[0].split(), example.roles)]
    if sentences and example.given:
        add_given_phrases(sentences[0], example.given)
    return sentences


def _lacks_lemmas(sentence: Sentence) -> bool:
    return all(word.given_lemma == "_" for word in sentence)


def make_item(task: Task, options: TaskOptions, example: Example, parses: Sequence[str]) -> Item | Rejection:
    """The item of a row that passed the task's screen.

    Args:
        task: says what its annotator reads.
        options: the task's.
        example: the row.
        parses: one for each of the row's `texts_to_parse`.
    """
    if _is_given(task, example):
        try:
            item = Item(example, [_source_sentence(example)], options)
        except InputError as error:
            return Rejection("bad-tree", str(error))
        if task.annotator.language and not task.finds_in_source(example) and _lacks_lemmas(item.sentences[0]):
            item.note("tree(s) have no lemmas, so the rules read each word's form and miss its other forms")
    else:
        item = Item(
            example, _parsed_sentences(example, parses, features=task.annotator.features), options, parsed=bool(parses)
        )
    for sentence, text in zip(item.sentences, example.texts):
        sentence.meta = {"sent_id": example.id, "text": text, **(example.given.meta if example.given else {})}
    if example.given and task.annotator.takes:
        layer = task.annotator.takes
        why = "whose labels are not PropBank's" if layer == "roles" else "that no span of tokens can hold"
        item.note(f"{layer} {why} were left out", example.given.unread.count(layer))
    if example.roles and item.sentences and task.annotator.takes == "roles":
        lost = len(example.roles) - len(item.sentences[0].roles or ())
        item.note("roles were left out, because the predicate has another on the same word", lost)
    return item
