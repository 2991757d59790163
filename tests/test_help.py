"""Each public call and each command describes its options."""

import inspect
import re

import pytest
from helpers import cli

import recast
from recast.cli import main

CALLS = [name for name in recast.__all__ if inspect.isfunction(getattr(recast, name))]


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


def test_help_lists_each_command_once_in_the_order_of_the_work():
    listed = re.findall(r"^  (\w+)  ", cli("--help").output.partition("Find a phenomenon")[2], re.M)
    assert sorted(listed) == main.list_commands(None)
    assert listed.index("build") < listed.index("review") < listed.index("probe") < listed.index("export")


def test_a_tasks_own_options_are_listed_under_that_task_alone():
    assert "--feature" not in cli("build", "--help").output + cli("build", "pos", "--help").output
    assert "--feature" in cli("build", "morph", "--help").output.partition("Options of morph:")[2]
    assert "--depth" in cli("generate", "whgap", "--help").output
