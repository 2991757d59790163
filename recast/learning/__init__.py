"""Learning an annotator from decisions: its evidence and its model, cross-validation, and active learning."""
