import json
import sys
import time
from pathlib import Path

from click.testing import CliRunner

import recast
from recast.cli import main
from recast.evaluation.matching import match
from recast.sources.options import ReadOptions
from recast.sources.reader import SourceReader

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
RECAST = [sys.executable, "-m", "recast"]
SOURCES = {
    "semgraph": "sentences.txt",
    "srl": "sentences.txt",
    "contrasig": "contradictions.tsv",
    "monotonicity": "quantifiers.tsv",
    "sa-lex": "substitutions.csv",
    "sa-ap": "pronouns.csv",
    "sa-st": "opinions.jsonl",
    "sa-rk": "relations.jsonl",
    "whgap": "trees",
}


def cli(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def examples(*sources, **options):
    return list(SourceReader(sources, ReadOptions(**options)))


def records(path):
    return list(recast.Dataset(path).records())


def files_of(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def words(record, span):
    return " ".join(record.tokens[slice(*span)])


def labelled(record, label):
    return " ".join(words(record, target.span1) for target in record.targets if target.label == label)


def edges(record):
    return {(words(record, t.span1), t.label, words(record, t.span2)) for t in record.targets}


def matched(first, second):
    """Two lists of spans and labels, matched as annotations of one text."""
    versions = ([recast.Target.on(*one) for one in labelled] for labelled in (first, second))
    return match(*(recast.Record("1", "a b c d e f g h i j", targets) for targets in versions))


def codes(path, **options):
    return {finding.code for finding in recast.validate(path, **options).findings}


def conllu(*rows):
    """From rows of "form upos xpos head deprel"."""
    cells = [row.split() for row in rows]
    return "".join(f"{n}\t{c[0]}\t{c[0]}\t{c[1]}\t{c[2]}\t_\t{c[3]}\t{c[4]}\t_\t_\n" for n, c in enumerate(cells, 1))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.02)


def splits_of(path):
    dataset = recast.Dataset(path)
    return {record.text: split for split in dataset.files for record in dataset.records(split)}
