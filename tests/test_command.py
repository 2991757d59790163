import os
import subprocess
import sys

import pytest
from helpers import FIXTURES, RECAST, SOURCES, cli

import recast


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "recast", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in imported
    assert not imported & {"torch", "spacy", "transformers", "pandas", "datasets"}


def test_every_public_name_resolves():
    assert [getattr(recast, name).__name__ for name in recast.__all__] == recast.__all__


def test_tasks_are_listed():
    assert set(SOURCES) <= set(cli("tasks").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["semgrap", FIXTURES / "sentences.txt"], "did you mean 'semgraph'"),
        (["srl", "absent.txt"], "absent.txt: no such file"),
        (["srl", FIXTURES / "sentences.txt", "--split", "80/30"], "add up to 100"),
        (["srl", FIXTURES / "sentences.txt", "--parser", "nonesuch"], "unknown parser"),
        (["srl", FIXTURES / "sentences.txt", "--encoding", "nonesuch"], "unknown encoding"),
    ],
)
def test_a_bad_call_exits_2_with_one_line(tmp_path, arguments, message):
    result = cli("build", *arguments, "-o", tmp_path / "out", exit_code=2)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_text_is_neither_markup_nor_an_escape_code_in_the_terminal():
    output = cli("annotate", "monotonicity", "[bold]Dogs \x1b[2J bark", "--pretokenized", "--explain").stdout
    assert "[bold]Dogs" in output and "\\x1b[2J" in output and "\x1b" not in output


def test_output_that_cannot_hold_arrows_gets_escapes():
    command, environment = [*RECAST, "annotate", "monotonicity", "No dog barks."], {"PYTHONIOENCODING": "cp1252"}
    assert rb"dog\u2193" in subprocess.run(command, env=os.environ | environment, capture_output=True).stdout
