"""WebAnno."""
