"""Task schemas, and the checks that one record must pass."""
