"""Older saved results. A figure that one lacks stays absent, and one that was found another way says how."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.evaluation.intervals import MIN_GROUPS, unseen_share
from recast.storage.files import write_json
from recast.storage.reading import read_settings

_EVIDENCE = ("gain_over_prior", "probe_gain_over", "margin")
_GAINS = ("gain_over_prior", "probe_gain_over", "erased_minus_intact", "second_minus_first", "selectivity")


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


def _upgrade_intervals(node: object, groups: int, splits: Mapping[str, int], is_gain: bool = False) -> None:
    """Version 1 gave an interval however few the groups were, and one of no width to a gain that no group varied in.

    Args:
        node: any part of a result.
        groups: how many the figures in it rest on, unless it says otherwise.
        splits: the same for each tested split.
        is_gain: whether its figures are differences.
    """
    if isinstance(node, list):
        for part in node:
            _upgrade_intervals(part, groups, splits, is_gain)
    elif isinstance(node, dict) and "low" in node and isinstance(node["low"], int | float):
        if groups < MIN_GROUPS:
            node.update(low=None, high=None)
        elif is_gain and node["low"] == node["high"]:
            reach = 100 * unseen_share(groups)
            node.update(low=max(-100, node["value"] - reach), high=min(100, node["value"] + reach))
    elif isinstance(node, dict):
        stated = [node.get("groups"), node.get("test_groups"), splits.get(str(node.get("split")))]
        groups = next((count for count in stated if isinstance(count, int)), groups)
        if "erased_minus_intact" in node:
            groups = min(groups, node["pairs"])
        for name, part in node.items():
            if name != "remainders":  # These are measured on other records than the rest of an erasure.
                _upgrade_intervals(part, groups, splits, is_gain or name in _GAINS)


_UPGRADES = {"check": _upgrade_check, "probe": _upgrade_study, "erase": _upgrade_erasure}


def upgrade_result(stored: Json, kind: str) -> Json:
    """Bring the content of a result's file to the present form, in place. The first results had no identity."""
    with suppress(KeyError, TypeError, AttributeError):  # Whoever reads the result reports a damaged one.
        stored["identity"] = stored.get("identity") or identity_of(stored["result"])
        if kind in _UPGRADES:
            _UPGRADES[kind](stored["result"])
        if stored.get("format_version", 1) == 1:
            result = stored["result"]
            splits = {part["split"]: part["groups"] for part in result.get("splits", ())}
            tested = result | {"groups": result["tested"]["groups"]} if "tested" in result else result
            _upgrade_intervals(tested, MIN_GROUPS, splits)
            stored["format_version"] = 2
    return stored


def keep_lone_result(latest: Path, folder: Path) -> None:
    """Copy a result that is about to be replaced into the folder of results, if it is from before that folder."""
    stored = read_settings(latest)
    if not stored.get("identity"):
        write_json(folder / f"{latest.stem}-{identity_of(stored['result'])}.json", stored)
