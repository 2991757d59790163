"""Older recipes. An option that one left open is given the default of its time, so that it does what it did."""

from contextlib import suppress

from recast.core.json_rows import Json

# The options of each task whose defaults have changed since version 1.
_FORMER_TASK_DEFAULTS: dict[str, Json] = {
    "sa-lex": {"design": "released"},
    "sa-rk": {"design": "released"},
}


def upgrade_recipe(stored: Json) -> Json:
    """A recipe's settings in the present form."""
    if stored.get("format_version") != 1:
        return stored
    with suppress(TypeError, AttributeError):  # Whoever reads the result reports a damaged recipe.
        datasets = [_FORMER_TASK_DEFAULTS.get(step.get("task"), {}) | step for step in stored.get("datasets", ())]
        finetune = [{"max_subwords": 256} | step for step in stored.get("finetune", ())]
        return stored | {"datasets": datasets, "finetune": finetune}
    return stored
