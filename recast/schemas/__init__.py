"""Records, task schemas, dataset folders and validation. Imports nothing else of ours."""
