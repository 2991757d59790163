"""One morphological feature, such as case."""

from pydantic import Field

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import corpus_record, corpus_task, one_label_each, placed_words
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Item


class FeatureOptions(TaskOptions):
    """The options of `morph`."""

    feature: str | None = Field(default=None, description="The feature to label, such as Case or Number.")


def annotate(item: Item) -> Annotation:
    """A target for each word that has the feature. A value such as Acc,Nom, which leaves a choice, is one label."""
    words = list(placed_words(item))
    present = {name.lower(): name for word, _, _ in words for name in word.feats}
    listed = ", ".join(sorted(present.values())) or "none"
    if not item.options.feature:
        raise InputError(
            f"morph needs --feature, as in --feature Case; {item.example.source or 'the text'} has {listed}"
        )
    feature = present.get(item.options.feature.lower(), "")
    values = (((span,), word.feats[feature]) for word, span, _ in words if feature in word.feats)
    labelled = one_label_each(item, values)
    lacking = Rejection("no-feature", f"no word has {item.options.feature}; this sentence has {listed}")
    return corpus_record(item, labelled, lacking, feature=feature)


def _layer(options: Json) -> Json:
    return {"feature": str(options.get("feature")).lower()}


TASK = corpus_task("morph", "features", annotate, options=FeatureOptions, layer=_layer, tallies=("feature",))
