"""What a model does, and what that depends on: fine-tuning, scoring on test items, and erasure."""

from recast.core.identity import Stage

FINETUNING = Stage("finetuning", 3)
BEHAVING = Stage("behaving", 4)
ERASING = Stage("erasing", 6)
