"""The headings under which `--help` lists the commands, and a command's flags."""

import click

# In the order of the work.
COMMANDS = {
    "Find a phenomenon": ("tasks", "search", "annotate", "schema"),
    "Make a dataset": ("build", "generate", "import", "validate"),
    "Measure and mend its labels": ("ask", "review", "sample", "score", "learn", "compare"),
    "Study a model": ("check", "probe", "features", "predict", "behave", "erase", "finetune"),
    "Publish": ("report", "export"),
    "Run a whole study": ("run",),
    "Annotators' models and the cache": ("roles", "whgap", "cache"),
}
_GENERAL = "Options"
_FLAGS = {
    "Reading the sources": (
        "--label --format --encoding --column --label-names --plain-text --parallel --language --documents"
    ),
    "Choosing records": "--drop-flagged --min-confidence --limit --balance --max-records --sample-size --keep",
    "Splits": "--split --holdout",
    "Parsing": "--parser --accurate --pretokenized --correct-trees --roles --wordnet",
    "Baselines and controls": "--baseline --control --mdl --mdl-blocks",
    "Hardware and speed": "--device --dtype --batch-tokens --jobs --scheduler --cache",
}
HEADINGS = (_GENERAL, *_FLAGS)


def heading_of(param: click.Parameter) -> str:
    """The heading of one flag. Those that are particular to a command come first, under the general one."""
    for heading, flags in _FLAGS.items():
        if set(param.opts) & set(flags.split()):
            return heading
    return _GENERAL
