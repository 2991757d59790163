"""A dataset's pairs as tasks of lm-evaluation-harness, which score a causal model as `behave` does."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml
from typing_extensions import override

from recast.annotation.examples import NOT_ENTAILED
from recast.core.errors import DataError, InputError
from recast.core.json_rows import Json, json_line
from recast.core.split_names import TRAINABLE
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import Format
from recast.formats.common.nli_prompts import PLAIN_ENDING, PROMPTS, THREE_ANSWERS, TWO_ANSWERS, with_its_answers
from recast.storage.files import write_text

# The harness would look for a relative path in the working folder, and an absolute one would not survive a move.
_LOADER = '''"""Reads the pairs from beside this file, wherever the harness runs."""

import json
from pathlib import Path

import datasets


def load(files, prompt, **_):
    docs = []
    for name in files:
        with (Path(__file__).parent / name).open(encoding="utf-8") as lines:
            for pair in map(json.loads, lines):
                docs.append({"id": pair["id"], "choices": pair["choices"][prompt], "gold": pair["gold"]})
    return datasets.DatasetDict(test=datasets.Dataset.from_list(docs))
'''
_METRIC = {"metric": "acc", "aggregation": "mean"}


def _with_choices(pair: Json, answers: Mapping[str, str]) -> Json:
    """A pair, with the whole texts to choose among under each prompt, and the number of the right one."""
    if "label" not in pair:  # The harness gives a tie to the first choice, and a tie is wrong.
        return pair | {"choices": [[pair["sentence_bad"], pair["sentence_good"]]], "gold": 1}
    questions = [with_its_answers(prompt, answers).format_map(pair) + PLAIN_ENDING for prompt in PROMPTS]
    choices = [[f"{question} {answer}" for answer in answers.values()] for question in questions]
    return pair | {
        "choices": choices,
        "gold": list(answers).index(pair["label"] if pair["label"] in answers else NOT_ENTAILED),
    }


def _task_file(name: str, files: list[str], prompt: int) -> str:
    # With no context the harness puts the start token first, as `behave` does, and no space may follow that.
    task = {
        "task": name,
        "dataset_kwargs": {"files": files, "prompt": prompt},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "",
        "target_delimiter": "",
        "doc_to_choice": "choices",
        "doc_to_target": "gold",
        "num_fewshot": 0,
        "metric_list": [_METRIC | {"higher_is_better": True}],
        "metadata": {"version": 1.0},
    }
    return yaml.safe_dump(task, sort_keys=False) + "custom_dataset: !function recast_pairs.load\n"


class LmEval(Format):
    """The pairs, as a task of lm-evaluation-harness. It is called recast_TASK, or with lm-eval:NAME, NAME."""

    why_not_imported = "an export for lm-eval has pairs and no records; import an hf or jiant export"

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        if "pairs" not in corpus.sidecars:
            raise InputError("lm-eval takes minimal pairs or NLI pairs; make them with `recast build --pairs`")
        name = self.argument or f"recast_{corpus.schema.name.replace('-', '_')}"
        if not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"{name!r} is no name for a task; use letters, digits, - and _")
        pairs = {split: list(corpus.sidecars["pairs"](split)) for split in corpus.splits}
        tested = [split for split in pairs if split not in TRAINABLE or len(pairs) == 1]
        labels = {pair.get("label") for split in tested for pair in pairs[split]}
        if not labels:
            raise DataError("no pair stands outside train and val; to test on all of them, build with --split none")
        answers = (
            TWO_ANSWERS
            if any(pair.get("label") == NOT_ENTAILED for rows in pairs.values() for pair in rows)
            else THREE_ANSWERS
        )
        files = {split: f"data/{split}.jsonl" for split in pairs}
        (folder / "data").mkdir()
        for split, rows in pairs.items():
            write_text(folder / files[split], "".join(json_line(_with_choices(pair, answers)) for pair in rows))
        write_text(folder / "recast_pairs.py", _LOADER)
        tasks = [name] if labels == {None} else [f"{name}_prompt{number}" for number, _ in enumerate(PROMPTS, 1)]
        for prompt, task in enumerate(tasks):
            write_text(folder / f"{task}.yaml", _task_file(task, [files[split] for split in tested], prompt))
        if tasks != [name]:
            group = {"group": name, "task": tasks, "aggregate_metric_list": [_METRIC], "metadata": {"version": 1.0}}
            write_text(folder / f"{name}.yaml", yaml.safe_dump(group, sort_keys=False))
        return files


FORMAT = LmEval
