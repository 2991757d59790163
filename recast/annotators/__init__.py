"""The annotators of the built-in tasks, a package each, and that of tasks which are written as patterns."""
