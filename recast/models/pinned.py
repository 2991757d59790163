"""The pretrained models that recast's shipped weights were fitted to, each at the revision that they saw."""

ALIGNER = "intfloat/e5-small-v2"  # Not the default encoder of `check`, which its labels would flatter.
NLI_MODEL = "cross-encoder/nli-deberta-v3-small"
ACCURATE_ENCODER = "FacebookAI/roberta-base"
REVISIONS = {
    ALIGNER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    NLI_MODEL: "fa2804872c3b4bd748f38c0185cc85775361e735",
    ACCURATE_ENCODER: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
# The bias of NLI_MODEL's classifier. Any further training changes it, and saving the model to a folder does not.
NLI_BIAS = (-0.002486724406480789, -0.0003495135169941932, 0.0018627633107826114)


def pinned(name: str) -> str:
    """NAME@REVISION for one of these models. Any other name, and one that gives its own revision, stays as it is."""
    return f"{name}@{REVISIONS[name]}" if name in REVISIONS else name
