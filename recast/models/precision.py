"""Keeping vectors in half precision, without losing the activations that are too large for it."""

import numpy as np

_LARGEST_HALF = np.finfo(np.float16).max


def narrowed(vectors: np.ndarray) -> np.ndarray:
    """The vectors as float16, or as float32 if any number is too large for that, as some of T5's are.

    The numbers that fit are rounded alike in both cases, so none depends on which others it was stored with.
    """
    fits = np.abs(vectors) <= _LARGEST_HALF
    if fits.all():
        return vectors.astype(np.float16, copy=False)
    wide = vectors.astype(np.float32)
    wide[fits] = vectors[fits].astype(np.float16)
    return wide


def to_bytes(vectors: np.ndarray) -> bytes:
    """The `narrowed` numbers. One further byte marks float32, since no array of either type has an odd length."""
    stored = narrowed(vectors)
    return stored.tobytes() + (b"" if stored.dtype == np.float16 else b"\0")


def from_bytes(stored: bytes) -> np.ndarray:
    """The numbers that `to_bytes` was given, in one row."""
    return np.frombuffer(stored[:-1], np.float32) if len(stored) % 2 else np.frombuffer(stored, np.float16)
