"""Registers the task recast_monotonicity with jiant 2.2.0. Written by recast.

Import it before running jiant, or run it with the options of jiant's simple runscript:

    python recast_monotonicity.py --hf_pretrained_model_name_or_path bert-base-uncased --run_name run --exp_dir exp
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from jiant.proj.main.modeling import heads
from jiant.tasks import retrieval
from jiant.tasks.core import TaskTypes
from jiant.tasks.lib.edge_probing.ner import NerTask
from jiant.tasks.lib.templates import edge_probing_single_span as template
from jiant.tasks.lib.templates.shared import labels_to_bimap

NAME = "recast_monotonicity"
SPAN_FIELDS = {'span': 'span1'}


class TokenizedExample(template.TokenizedExample):
    def featurize(self, tokenizer, feat_spec):
        # jiant would read a neighbouring row for such a span, in silence.
        end = max(value[1] for field, value in vars(self).items() if field.endswith("span"))
        if end > feat_spec.max_seq_length - 2:
            raise ValueError(f"target {self.guid} ends at subword {end}; raise --max_seq_length")
        return super().featurize(tokenizer, feat_spec)


@dataclass
class Example(template.Example):
    @property
    def task(self):
        return RecastTask

    def tokenize(self, tokenizer):
        return TokenizedExample(**vars(super().tokenize(tokenizer)))


# jiant finds the evaluation scheme by isinstance, hence this base class.
class RecastTask(NerTask):
    Example = Example
    TokenizedExample = TokenizedExample
    DataRow = template.DataRow
    Batch = template.Batch
    LABELS = ['monotone', 'antitone', 'none']
    LABEL_TO_ID, ID_TO_LABEL = labels_to_bimap(LABELS)

    @classmethod
    def _create_examples(cls, lines, set_type):
        examples = []
        for number, line in enumerate(lines):
            labels = {}
            for target in line["targets"]:
                spans = tuple(tuple(target[key]) for key in SPAN_FIELDS.values())
                labels.setdefault(spans, []).append(target["label"])
            for place, (spans, own) in enumerate(labels.items()):
                fields = dict(zip(SPAN_FIELDS, map(list, spans)))
                examples.append(Example(guid=f"{set_type}-{number}-{place}", text=line["text"], labels=own, **fields))
        return examples


retrieval.TASK_DICT[NAME] = RecastTask
heads.JiantHeadFactory.registry.setdefault(TaskTypes.MULTI_LABEL_SPAN_CLASSIFICATION, heads.SpanComparisonHead)

if __name__ == "__main__":
    from jiant.proj.simple import runscript

    sys.argv[1:1] = ["--tasks", NAME, "--data_dir", str(Path(__file__).resolve().parent)]
    runscript.run_simple(runscript.RunConfiguration.default_run_cli())
