"""Scoring a recipe's models on test items."""

from recast.behaviour.results import BehaviourResult
from recast.behaviour.settings import BehaveOptions
from recast.core.identity import identity_of
from recast.recipes.context import Run
from recast.recipes.recipe import BehaveStep
from recast.reports.gathering import short_names


def behave(run: Run, step: BehaveStep) -> BehaviourResult:
    """Score the step's models. The run's state keeps the result, since the items may belong to no dataset."""
    from recast.behaviour.behaving import BehaviourPlan

    name = f"behave {step.name}"
    plan = BehaviourPlan(run.locate_items(step.sources), run.device | run.resolved(step.options, BehaveOptions))
    run.identities.add(plan.identity)
    ending = "parquet" if step.predictions is True else step.predictions
    predictions = run.out / "predictions" / f"behave-{step.name}.{ending}" if ending else None
    identity = identity_of(plan.identity, plan.crossed_with, predictions and predictions.name)
    if run.state.is_done(name, identity) and (not predictions or predictions.exists()):
        return BehaviourResult.model_validate(run.state.result(name))
    with run.step(name) as tell:
        result = plan.run(save=True, progress=run.progress, predictions=predictions).result
        run.state.finish(name, identity, result.to_json())
        names = short_names(model.model for model in result.results)
        scores = ", ".join(f"{names[model.model]} {model.accuracy.text()}" for model in result.results)
        tell(f"{scores}; best baseline {max(score.value for score in result.baselines.values()):.1f}")
    return result
