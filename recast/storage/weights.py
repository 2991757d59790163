"""The one file format for learned weights: safetensors, with a JSON description in its header."""

import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.errors import require_version
from recast.core.json_rows import Json
from recast.storage.files import whole_file

# The library writes several header keys in no fixed order, so everything stands under one.
_HEADER_KEY = "recast"
_STEP = " step"
_STEPS_A_DEVIATION = 16
_LARGEST_BYTE = 127


@dataclass(frozen=True)
class Weights:
    """All that a learner has learned. `about` is any JSON, and `arrays` holds the numbers."""

    about: Json = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)


def signature(learner: str) -> bytes:
    """A pattern that the first bytes of this learner's files match."""
    opening = json.dumps(json.dumps({"learner": learner})).removesuffix('}"')
    return re.escape(opening.encode())


def write_weights(path: Path, weights: Weights, *, learner: str, version: int) -> None:
    """Write the file whole or not at all. The same weights give the same bytes.

    Args:
        path: where to write.
        weights: what to write.
        learner: the name of the learner, which alone will open the file.
        version: that of the learner's format.
    """
    from safetensors.numpy import save

    header = json.dumps({"learner": learner, "format_version": version, "about": weights.about}, allow_nan=False)
    arrays = {name: np.asarray(array, order="C") for name, array in weights.arrays.items()}
    # The library's own save_file makes a file that only its owner can read.
    with whole_file(path) as draft:
        draft.write_bytes(save(arrays, {_HEADER_KEY: header}))


def read_header(path: Path) -> Json | None:
    """The file's `learner`, `format_version` and `about`, or None if it is not a file of recast's weights."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as stored:
            header = (stored.metadata() or {}).get(_HEADER_KEY)
    except SafetensorError:
        return None
    return json.loads(header) if header else None


def read_weights(path: Path, *, learner: str, version: int) -> Weights:
    """Raises ValueError for a file of any other kind, and InputError for one of another version."""
    from safetensors.numpy import load

    header = read_header(path)
    if header is None:
        raise ValueError("it is not a whole file of recast's weights")
    if header["learner"] != learner:
        raise ValueError(f"it holds a {header['learner']}")
    require_version(header["format_version"], version, path)
    return Weights(header["about"], load(path.read_bytes()))


def named_weights(by_name: Mapping[str, float], **about: object) -> Weights:
    """A linear model's weights, each under the name of its feature."""
    return Weights({"features": list(by_name), **about}, {"weights": np.array(list(by_name.values()), float)})


def weights_by_name(weights: Weights) -> dict[str, float]:
    """The inverse of `named_weights`."""
    return dict(zip(weights.about["features"], weights.arrays["weights"].tolist(), strict=True))


def packed(content: object) -> np.ndarray:
    """JSON as a compressed array, for word lists that would swell the header."""
    return np.frombuffer(zlib.compress(json.dumps(content, separators=(",", ":")).encode(), 9), np.uint8)


def unpacked(array: np.ndarray) -> Any:
    """The inverse of `packed`."""
    try:
        return json.loads(zlib.decompress(array.tobytes()))
    except zlib.error as error:
        raise ValueError(error) from error


def coarsened(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each matrix as bytes, beside the size of its step. That is a quarter of the room, and changes few answers."""
    stored = {}
    for name, array in arrays.items():
        if array.ndim == 1:
            stored[name] = array
            continue
        least_step = max(array.std() / _STEPS_A_DEVIATION, np.abs(array).max() / _LARGEST_BYTE) or 1.0
        step = np.float32(2 ** np.ceil(np.log2(least_step)))  # A power of two, so that no product is rounded.
        stored[name] = np.round(array / step).astype(np.int8)
        stored[name + _STEP] = np.array([step])
    return stored


def refined(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `coarsened`."""
    return {
        name: array * stored[name + _STEP] if name + _STEP in stored else array
        for name, array in stored.items()
        if not name.endswith(_STEP)
    }
