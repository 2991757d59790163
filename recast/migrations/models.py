"""Models that were stored before all learners shared one format of weights."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

import numpy as np

from recast.core.errors import require_version
from recast.core.json_rows import Json
from recast.storage.weights import Weights, named_weights, packed, read_header

_PROBE_KEY = "recast_probe"
_LSTM_ARRAY = re.compile(r"lstm\.(\w+)_l(\d)(_reverse)?")


def _probe(path: Path) -> Weights:
    """Safetensors, with a header key of its own."""
    from safetensors import SafetensorError, safe_open
    from safetensors.numpy import load_file

    try:
        with safe_open(path, "numpy") as stored:
            about = json.loads(stored.metadata()[_PROBE_KEY])
    except SafetensorError as error:
        raise ValueError(error) from error
    require_version(about["format_version"], 1, path)
    return Weights(about, load_file(path))


def _role_array(name: str) -> str:
    """The present name of an array. All the parts were the network's own, and its LSTM was one module."""
    if match := _LSTM_ARRAY.fullmatch(name):
        array, layer, is_reversed = match.groups()
        return f"reader.{'leftward' if is_reversed else 'rightward'}.{layer}.{array}_l0"
    return f"reader.{name}" if name.startswith(("embeddings.", "context.")) else f"layers.{name}"


def _role_labeller(path: Path) -> Weights:
    """Numpy's .npz."""
    if not is_zipfile(path):
        raise ValueError("it is not a whole file of recast's weights")
    with np.load(path, allow_pickle=False) as stored:
        described = json.loads(stored["described"].tobytes())
        require_version(described["format_version"], 1, path)
        arrays = {_role_array(name): stored[name] for name in stored if name != "described"}
    vocabularies = described["vocabularies"]
    shape: Json = {"hidden": 160, "narrowed_width": 192, "lexicon": False}
    for encoder, width in vocabularies.pop("encoder", {}).items():
        shape |= {"context": {"encoder": encoder, "depths": [[2 / 3]]}, "context_width": width}
    return Weights(shape, arrays | {"vocabularies": packed(vocabularies)})


def _gap_model(path: Path) -> Weights:
    """JSON, with each weight under its feature's name."""
    stored = json.loads(path.read_bytes())
    require_version(stored["format_version"], 1, path)
    if stored["kind"] == "ranker":
        return named_weights(stored["weights"], kind="ranker", descents=stored["descents"], frames=stored["frames"])
    inputs = stored["input_weights"]
    outputs = stored["output_weights"]
    about = {"kind": stored["kind"], "features": list(inputs), "actions": list(outputs)}
    numbers = {"input": list(inputs.values()), "hidden_bias": stored["hidden_bias"], "output": list(outputs.values())}
    return Weights(about, {name: np.array(rows, float) for name, rows in numbers.items()})


class _OlderFormat(NamedTuple):
    signature: bytes  # A pattern in the first bytes of its files.
    read: Callable[[Path], Weights]


_BY_LEARNER = {
    "saved probe": _OlderFormat(_PROBE_KEY.encode(), _probe),
    "role labeller": _OlderFormat(rb"^PK.*described\.npy", _role_labeller),
    "gap model": _OlderFormat(rb'"kind":\s*"(ranker|higgins)"', _gap_model),
}


def older_signatures(learner: str) -> list[bytes]:
    """The patterns by which this learner's older files are known, so that a new model may replace one."""
    return [_BY_LEARNER[learner].signature] if learner in _BY_LEARNER else []


def older_weights(path: Path, learner: str) -> Weights | None:
    """The weights in a file of this learner's older format. None if it is in the present one, or there was no other."""
    if learner not in _BY_LEARNER or read_header(path):
        return None
    return _BY_LEARNER[learner].read(path)
