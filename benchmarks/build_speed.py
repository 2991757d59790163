"""A cold build against bare spaCy, a rebuild from the cache, and two jobs against one. Arguments choose the tasks."""

import csv
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import RECAST, corpora, measure, numbered_sentences

import recast
from recast.building.outcomes import texts_to_parse
from recast.models.spacy_models import DEFAULT_MODEL, model_folder
from recast.sources.reader import SourceReader
from recast.storage.cache import cache_folder

# The same components as a build runs, with spaCy's own batching.
BARE = """import spacy, sys
for doc in spacy.load(sys.argv[1], exclude=["ner"]).pipe(open(sys.argv[2], encoding="utf-8").read().splitlines()): pass
"""
SOURCES = {
    "contrasig": "sick",
    "monotonicity": "med/MED.tsv",
    "sa-lex": "breaking-nli/dataset.jsonl",
    "sa-ap": "winogender/all_sentences.tsv",
    "sa-rk": "dnc/kg_relations.json",
    "semgraph:pairs": "sick",  # The worst case: each sentence is parsed once, but annotated in three pairs.
    "semgraph:mnli": "mnli/pairs.jsonl",
}
PARALLEL_SENTENCES = 50_000
ROUNDS = 3


def distinct_texts(task: str, source: Path) -> list[str]:
    loaded = recast.load_task(task)
    return list(dict.fromkeys(text for example in SourceReader([source]) for text in texts_to_parse(loaded, example)))


def write_table(path: Path, texts: list[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([text] for text in ["text", *texts])
    return path


def fresh_cache(scratch: Path) -> Path:
    """No parses, but the models, so that no download is timed."""
    cache = Path(tempfile.mkdtemp(dir=scratch))
    (cache / "models").symlink_to(cache_folder("models"))
    return cache


def median_round(one_round: Callable[[], tuple[float, ...]]) -> tuple[float, ...]:
    """By the ratio of its first two times. Rounds are not mixed, because a machine's speed drifts between them."""
    return sorted((one_round() for _ in range(ROUNDS)), key=lambda times: times[1] / times[0])[ROUNDS // 2]


def build(task: str, source: Path, cache: Path, *options: object) -> float:
    command = (*RECAST, "build", task, source, "-o", cache / "dataset", "--force", *options)
    return measure(*command, "--parser", model_folder(DEFAULT_MODEL), RECAST_CACHE=str(cache))[0]


def two_jobs_against_one(scratch: Path) -> None:
    source, cache = (
        write_table(scratch / "many.csv", list(numbered_sentences(PARALLEL_SENTENCES))),
        fresh_cache(scratch),
    )
    one, two = median_round(
        lambda: tuple(build("monotonicity", source, cache, "--no-cache", "--jobs", n) for n in (1, 2))
    )
    print(f"{PARALLEL_SENTENCES:,} sentences: one job {one:.1f} s, two {two:.1f} s ({one / two:.2f}x faster)")


def build_against_spacy(case: str, source: Path, scratch: Path) -> None:
    task = case.partition(":")[0]
    texts = distinct_texts(task, source)
    (scratch / "texts.txt").write_text("\n".join(texts), encoding="utf-8")

    def one_round() -> tuple[float, ...]:
        cache = fresh_cache(scratch)
        bare = measure(sys.executable, "-c", BARE, model_folder(DEFAULT_MODEL), scratch / "texts.txt")[0]
        return bare, build(task, source, cache, "--jobs", 1), build(task, source, cache, "--jobs", 1)

    bare, cold, warm = median_round(one_round)
    print(
        f"{case}: {len(texts):,} sentences; spaCy {bare:.1f} s; cold {cold:.1f} s ({cold / bare:.2f}x spaCy); "
        f"rebuild {warm:.1f} s ({cold / warm:.1f}x faster)",
        flush=True,
    )


def main(cases: list[str], scratch: Path) -> None:
    sentences = write_table(scratch / "sentences.csv", distinct_texts("semgraph", corpora() / SOURCES["sa-lex"]))
    for case in cases:
        if case == "jobs":
            two_jobs_against_one(scratch)
        else:
            build_against_spacy(case, corpora() / SOURCES[case] if case in SOURCES else sentences, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ["semgraph", "srl", *SOURCES, "jobs"], Path(folder))
