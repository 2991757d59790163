"""Frozen encoders, the feature cache, probe heads, baselines, statistics and the verdict."""
