"""Probes of frozen encoders: the feature cache, heads, baselines, studies and the verdict."""

from recast.core.identity import Stage

PROBING = Stage("probing", 7)  # What `check` and `probe` find.
LABEL_ERRORS = Stage("doubting", 1)
FEATURE_FILES = Stage("feature-files", 1)
