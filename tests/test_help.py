"""Each public call and each command describes its options."""

import inspect

import pytest
from helpers import cli

import recast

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
