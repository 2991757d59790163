"""What people and models have decided: a log that only grows, and how a decision lies over a record.

Each decision is by one author, about one occurrence of a text, in one layer. A layer is a task with the options that
change its question. A person's decision wins over a model's, and a model's over the annotator's labels.
"""
