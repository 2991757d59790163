"""Training and scoring the models that a task has of its own."""

from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.recipes.context import Run
from recast.recipes.recipe import TrainStep
from recast.sources.reader import source_identities
from recast.storage.hashes import file_hash
from recast.tasks.abilities import Trainer
from recast.tasks.registry import load_task


def train(run: Run, step: TrainStep) -> Json:
    """Train the model into `models/gaps-NAME.safetensors`. Returns its scores."""
    trainer = load_task(step.task).ability(Trainer)
    assert trainer, "the recipe's steps come from the tasks that have one"
    name = f"gaps {step.name}"
    file = run.out / "models" / f"gaps-{step.name}.safetensors"
    training_sources = run.locate(step.train)
    test_sources = run.locate(step.test)
    inputs = (step.kind, source_identities(training_sources), source_identities(test_sources), trainer.stage)
    if not (file.exists() and run.state.is_done(name, identity_of(inputs, file_hash(file)))):
        with run.step(name) as tell:
            model = trainer.train(training_sources, file, kind=step.kind, force=True)
            scores = trainer.evaluate(model, test_sources)
            run.state.finish(name, identity_of(inputs, file_hash(file)), scores)
            tell(trainer.summary(scores))
    return run.state.result(name)
