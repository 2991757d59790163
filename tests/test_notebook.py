"""Every class that a notebook draws can be drawn."""

import importlib
import pkgutil

from helpers import ROOT
from planted import CASES, PLANTED, model_using, pairs, planted_dataset

import recast
from recast.core.display import Drawn

REVIEWED = ROOT / "tests/stored/v2-reviews/data"


def drawn_classes():
    """By name, since a dataclass with slots leaves a second class of its name behind."""
    for module in pkgutil.walk_packages(recast.__path__, "recast."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    found = []
    waiting = Drawn.__subclasses__()
    while waiting:
        found.append(waiting.pop())
        waiting += found[-1].__subclasses__()
    return {drawn.__name__ for drawn in found if drawn.__module__.startswith("recast.")}


def test_every_drawn_class_draws(tmp_path):
    dataset = planted_dataset(tmp_path / "data")
    model = model_using(PLANTED, tmp_path / "model")
    items = pairs(CASES[600:640], PLANTED)
    broken = tmp_path / "broken.jsonl"
    broken.write_text("{\n")
    validation = recast.validate(broken, schema=recast.load_task("monotonicity").schema)
    found = recast.search("pattern { N [upos=NOUN] }", [{"text": "Dogs chase cats."}], by="N.lemma")
    things_and_texts = [
        (recast.annotate("monotonicity", "No dog barks."), "barks"),
        (validation, "not valid"),
        (validation.findings[0], "broken.jsonl:1"),
        (found, "2 matches in 1 of 1 rows"),
        (recast.score(REVIEWED), "random sample"),
        (recast.check(dataset, encoder="random"), "share of gain"),
        (recast.probe(dataset, "random", heads="linear", baselines="none", seeds=1), "macro F1"),
        (recast.behave(items, model), "is right on"),
        (recast.erase(dataset, model=model, on=items, draws=2), "erased"),
    ]
    assert {type(thing).__name__ for thing, _ in things_and_texts} == drawn_classes()
    for thing, text in things_and_texts:
        assert text in thing._repr_html_()
    assert found._repr_html_().count("<iframe") == 2
