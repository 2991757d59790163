"""What splits are called."""

import re

from recast.core.errors import InputError

SPLITS = ("train", "val", "test")
UNSPLIT = "all"
TRAINABLE = ("train", "val", UNSPLIT)  # Any other split is only ever tested on.
NOT_SPLITS = ("rejects", "corrections")
MAX_SPLITS = 100
_SPELLINGS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "dev", "devel", "development", "trial"),
    "test": ("test", "testing"),
    UNSPLIT: (UNSPLIT,),
}
_USUAL = {spelling: split for split, spellings in _SPELLINGS.items() for spelling in spellings}


def split_name(value: str) -> str:
    """A name that is safe for a file. "Dev" and "validation" mean val."""
    name = re.sub(r"[^\w-]+", "-", value.strip()).strip("-_")[:60]
    if not name or name.lower() in NOT_SPLITS:
        raise InputError(f"{value!r} cannot name a split")
    return _USUAL.get(name.lower(), name)


def split_in(name: str) -> str | None:
    """The split that a file's or folder's name mentions. MNLI's matched and mismatched parts stay apart."""
    words = re.split(r"[\W\d_]+", name.lower())
    split = next((_USUAL[word] for word in words if word in _USUAL), None)
    return f"{split}_mismatched" if split and "mismatched" in words else split
