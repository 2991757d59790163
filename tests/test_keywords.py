"""The typed keywords of each public call are just the options that its configs declare."""

import inspect
import typing

import pytest
from helpers import cli

import recast
from recast.annotators.pattern_tasks.layers import ROLE, layer_needs
from recast.parsing.spacy_parser import SpacyOptions
from recast.tasks.registry import builtin_tasks

TASK_OPTIONS = [SpacyOptions, *(task.options for task in builtin_tasks())]
# The configs that a call reads besides those that `takes` shows in its signature.
FURTHER_CONFIGS = {
    "build": TASK_OPTIONS,
    "annotate": TASK_OPTIONS,
    "search": [SpacyOptions, layer_needs([ROLE])["options"]],
    "generate": [task.generator.options for task in builtin_tasks() if task.generator],
}


def catch_all(function):
    parameters = inspect.signature(function).parameters.values()
    return next((parameter for parameter in parameters if parameter.kind is parameter.VAR_KEYWORD), None)


CALLS = [name for name in recast.__all__ if inspect.isfunction(getattr(recast, name))]


@pytest.mark.parametrize("name", [name for name in CALLS if catch_all(getattr(recast, name))])
def test_keywords_agree_with_the_configs(name):
    function = getattr(recast, name)
    annotation = catch_all(function).annotation
    assert typing.get_origin(annotation) is typing.Unpack
    (keywords,) = typing.get_args(annotation)
    declared = set(inspect.signature(function).parameters)
    declared |= {option for config in FURTHER_CONFIGS.get(name, ()) for option in config.model_fields}
    arguments = set(function.__annotations__)
    assert set(inspect.get_annotations(keywords)) == declared - arguments
    assert not keywords.__required_keys__


@pytest.mark.parametrize("name", CALLS)
def test_a_public_call_describes_each_argument(name):
    function = getattr(recast, name)
    arguments = set(inspect.signature(function).parameters) - {"options"}
    assert [argument for argument in sorted(arguments) if argument not in function.__doc__] == []


def test_help_lists_each_flag_once_under_a_heading():
    _, general, rest = cli("build", "--help").output.partition("\nOptions:\n")
    first, _, later = rest.partition("\nReading the sources:\n")
    assert general and "--force" in first and "--encoding" not in first
    assert later.count("\n  --encoding") == 1
    assert "--device" in later.partition("\nHardware and speed:\n")[2]
