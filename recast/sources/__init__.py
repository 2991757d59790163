"""Files and Hugging Face datasets, streamed as typed examples."""

from recast.core.identity import Stage

READING = Stage("reading", 5)
