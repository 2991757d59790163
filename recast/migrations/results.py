"""Older saved results. A figure that one lacks stays absent, and one that was found another way says how."""

from contextlib import suppress
from pathlib import Path

from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.storage.files import write_json
from recast.storage.reading import read_settings

_EVIDENCE = ("gain_over_prior", "probe_gain_over", "margin")


def _upgrade_check(check: Json) -> None:
    """The first checks were all judged in accuracy, by a bootstrap."""
    if check.get("accuracy") and not check.get("judged"):
        evidence = {name: check[name] for name in _EVIDENCE}
        check["judged"] = evidence | {"measure": "accuracy", "scores": check["accuracy"]}
        check["interval_method"] = "bootstrap"


def _upgrade_study(study: Json) -> None:
    """The first studies have no splits and name no preset. Later ones corrected one measure at a time."""
    if not study.get("splits"):
        study["interval_method"] = "bootstrap"
    settings = study["settings"]
    settings.setdefault("preset", "default" if settings.get("patience") else "paper")  # Only one stops early.
    for difference in study["differences"]:
        for contrast in difference.get("measures", {}).values():
            if not contrast.get("tests"):
                contrast["family"] = "the differences of its run in the same measure, and not for those in the others"


def _upgrade_erasure(erasure: Json) -> None:
    """A crossing had Fisher's p, and no difference."""
    crossing = erasure.get("crossing")
    if crossing and not crossing.get("difference"):
        crossing["test"] = "Fisher's"


_UPGRADES = {"check": _upgrade_check, "probe": _upgrade_study, "erase": _upgrade_erasure}


def upgrade_result(stored: Json, kind: str) -> Json:
    """Bring the content of a result's file to the present form, in place. The first results had no identity."""
    with suppress(KeyError, TypeError, AttributeError):  # Whoever reads the result reports a damaged one.
        stored["identity"] = stored.get("identity") or identity_of(stored["result"])
        if kind in _UPGRADES:
            _UPGRADES[kind](stored["result"])
    return stored


def keep_lone_result(latest: Path, folder: Path) -> None:
    """Copy a result that is about to be replaced into the folder of results, if it is from before that folder."""
    stored = read_settings(latest)
    if not stored.get("identity"):
        write_json(folder / f"{latest.stem}-{identity_of(stored['result'])}.json", stored)
