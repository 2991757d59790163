"""`annotate`: one text in, one record out."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recast.annotation.examples import Example
from recast.annotation.records import Record, Rejection
from recast.building.items import texts_to_parse
from recast.building.languages import in_known_languages, needed_layer, with_parser
from recast.building.options import ParserChoice, is_default_parser, parser_for
from recast.building.outcomes import annotate_chunk, parse_chunk
from recast.core.config import refuse_unknown, takes
from recast.core.languages import LanguageOption
from recast.core.progress import Progress, silent
from recast.formats.common.layouts import read_label
from recast.formats.trees import TREE_START, tree_example
from recast.formats.trees.tree import parse_tree
from recast.models.devices import place
from recast.models.encoder import DeviceOptions
from recast.sources.options import LabelOption
from recast.sources.reader import unusable
from recast.sources.spacy_docs import Doc, spaced_texts
from recast.tasks.options import TaskOptions
from recast.tasks.registry import load_task
from recast.tasks.task import Task

logger = logging.getLogger(__name__)


def _lone_example(task: Task, texts: list[str]) -> Example:
    may_be_tree = task.annotator.reads == "tree-or-parse" or task.annotator.takes in ("tags", "constituents")
    if task.annotator.reads == "tree" or (may_be_tree and TREE_START.match(texts[0])):
        return tree_example(parse_tree(texts[0]), "1", "")
    return Example("1", tuple(" ".join(text.split()) for text in texts))


@takes(ParserChoice, LabelOption, LanguageOption, TaskOptions)
def annotate(
    task: str | Path | Task,
    text: str | Doc,
    hypothesis: str | Doc | None = None,
    *,
    fields: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Record | Rejection:
    """Label one text, or one pair, and write nothing.

    Args:
        task: as for `build`.
        text: a sentence, a premise, or a bracketed tree. A spaCy Doc keeps its tokens and its language.
        hypothesis: the second sentence of a pair.
        fields: what a table's other columns would hold, such as `answer`.
        progress: is told when a model is being fetched.

    Returns:
        The record, or a Rejection that says why the task has none for this text.

    Example:
        >>> record = recast.annotate("pos", "Dogs bark.")
        >>> [target.label for target in record.targets]
        ['NOUN', 'VERB', 'PUNCT']
    """
    task = load_task(task)
    texts, of_docs = spaced_texts([text] if hypothesis is None else [text, hypothesis])
    given = of_docs | {name: value for name, value in options.items() if value is not None}
    given = dict(with_parser(given, needed_layer(task)))
    parser = parser_for(task, given)
    place(DeviceOptions.among(parser.options))  # Refuses a device that is not there.
    refuse_unknown(options, ParserChoice, LabelOption, LanguageOption, task.options, parser.Options)
    example = _lone_example(task, texts)
    example.language = LanguageOption.pick(given).language
    label = LabelOption.pick(options).label
    example.label = read_label(label, ()) if label else next(iter(task.annotator.labels), None)
    example.fields = dict(fields or {})
    example.rejection = example.rejection or unusable(example)
    (example,) = in_known_languages([example], task, parser, needed_layer(task), progress)
    wanted = list(texts_to_parse(task, example))
    if wanted:
        parser.describe()  # Says what is wrong with a model before loading it does.
    chunk = ([example], parse_chunk(parser, wanted))
    annotating = task.options.pick(task.options.for_one_text | given)
    (outcome,) = annotate_chunk(task, annotating, chunk, is_default_parser=is_default_parser(parser))
    if outcome.trace:
        logger.warning("%s", outcome.trace.rstrip())
    return outcome.rejection or outcome.record()
