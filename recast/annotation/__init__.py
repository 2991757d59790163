"""What is said of a text: records, their targets and spans, and the analysis that annotators read."""
