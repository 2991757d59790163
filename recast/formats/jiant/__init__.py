"""jiant."""
