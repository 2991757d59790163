"""Learning an annotator from a dataset's reviews."""

from recast.core.identity import identity_of
from recast.dataset.folder import Dataset
from recast.models.encoder import load_encoder
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep
from recast.storage.hashes import file_hash


def learn_annotator(run: Run, step: DatasetStep, dataset: Dataset) -> None:
    """Write `models/NAME.safetensors`, which a later dataset can name as its task."""
    from recast.learning.learn import learn
    from recast.learning.reading import LEARNING

    if step.learn is None:
        return
    name = f"learn {step.name}"
    file = run.annotator_paths[f"{step.name}.safetensors"]
    encoder = run.find(step.learn.encoder, run.model_paths)
    device = {option: value for option, value in run.device.items() if option in ("device", "dtype") and value}
    inputs = (dataset.fingerprint(), dataset.manifest, encoder and load_encoder(encoder).identity(), device, LEARNING)
    if not (file.exists() and run.state.is_done(name, identity_of(inputs, file_hash(file)))):
        with run.step(name) as tell:
            learned = learn(dataset.path, file, encoder=encoder, force=True, progress=run.progress, **device)
            run.state.finish(name, identity_of(inputs, file_hash(file)), learned.to_json())
            tell(learned.summary())
