"""The one home of models: pretrained backbones, word vectors, and the learners that recast trains."""

from recast.core.identity import Stage

ENCODING = Stage("encoding", 2)
