"""One module or package a task. Each turns an example and its parse into a record or a rejection."""
