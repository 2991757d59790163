"""What a task is: a schema, an annotator and abilities. Also its options, and finding one by its name or file."""
