"""The commands that let the knowledge of people and of language models in: ask, review, sample, score and learn."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import recast
from recast.asking.options import RequestOptions
from recast.cli import common
from recast.cli.common import PATH, progress_display, show, show_json
from recast.cli.options import command
from recast.core.json_rows import Json
from recast.decisions.decision import OVERLAP, RANDOM_QUEUE
from recast.formats import load_format
from recast.formats.common.format import Use
from recast.models.encoder import DEFAULT_ENCODER
from recast.reports.learning import learned_tables
from recast.reports.scoring import SHOWN_CHANGES, score_lines, score_tables
from recast.reports.terminal import draw_table
from recast.reviewing.ask import CONCURRENCY, AskResult
from recast.reviewing.queues import SAMPLE_QUEUES
from recast.reviewing.samples import RECORDS
from recast.scoring.agreement import Agreement

encoder_option = click.option(
    "--encoder",
    metavar="MODEL",
    help="The model whose vectors the learner reads. By default a small one for the language.",
)
queue_option = click.option(
    "--queue", default=RANDOM_QUEUE, type=click.Choice(SAMPLE_QUEUES), help="The order to take the records in."
)
split_option = click.option("--split", metavar="NAME", help="Take only this split's records.")


def _show_dry_run(result: AskResult) -> None:
    request = result.request or {}
    for message in request.get("messages", ()):
        show(f"--- {message['role']} ---", *message["content"].split("\n"))
    further = {key: "..." if key == "response_format" else value for key, value in request.items() if key != "messages"}
    show(*([f"--- beside the messages: {further} ---"] if request else []))
    show(
        f"{result.due:,} record(s) are due, in {result.requests:,} request(s): about {result.tokens_in:,} tokens in, "
        f"and {result.tokens_out:,} out if the answers are as long as the present labels. Nothing was sent."
    )


@command(RequestOptions)
@click.argument("dataset", type=PATH)
@click.option("--model", required=True, metavar="NAME", help="As the server knows it.")
@click.option("--url", help="Of a server of OpenAI's chat protocol, such as http://localhost:8000/v1. No default.")
@click.option("-n", "--size", type=click.IntRange(1), help="How many records. By default all that are due.")
@queue_option
@split_option
@click.option("--concurrency", default=CONCURRENCY, type=click.IntRange(1), help="Requests that may be open at once.")
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="Stop before using more.")
@click.option("--dry-run", is_flag=True, help="Show a request, count the records and tokens, and send nothing.")
@encoder_option
@common.json_option
def ask(dataset: Path, as_json: bool, **options: Any) -> None:
    """Have a language model label records. Its key is read from OPENAI_API_KEY."""
    with progress_display() as progress:
        result = recast.ask(dataset, progress=progress, **options)
    if as_json:
        show_json(result.to_json())
    elif options["dry_run"]:
        _show_dry_run(result)
    else:
        show(result.summary(), *result.advice())
    if result.undecided and not result.decided:
        raise SystemExit(1)


def _show_merged(merged: Json) -> None:
    agreement = Agreement.model_validate(merged)
    show(f"{merged['added']} decision(s) added; {len(agreement.conflicts)} conflict(s)")
    if merged.get("tokens"):
        show(f"{merged['tokens']:,} tokens used")
    if merged.get("undecided"):
        show(f"{sum(merged['undecided'].values()):,} record(s) left undecided; a new batch asks once more:")
        show(*(f"  {line}" for line in merged["faults"]))
    if agreement.pairs:
        show(*agreement.pair_lines(), agreement.describe())
    for conflict in agreement.conflicts:
        decisions = ", ".join(f"{reviewer}: {action}" for reviewer, action in conflict.decisions.items())
        show(f"conflict on {conflict.id} ({decisions}): {conflict.text}")


@click.command()
@click.argument("dataset", type=PATH)
@click.option("--reviewer", help="Your name, stored with each decision. By default, your login name.")
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--encoder", default=DEFAULT_ENCODER, help="For the probe that finds doubtful records.")
@click.option(
    "--overlap",
    default=OVERLAP,
    type=click.IntRange(1),
    help="Records in the sample that every reviewer decides blind.",
)
@click.option("--learn-with", metavar="MODEL", help="The encoder of the learner that makes suggestions.")
@click.option("--blind", is_flag=True, help="In the random sample and the overlap, show only the bare text.")
@click.option("--no-probe", is_flag=True, help="Start at once, and rank by the annotator's flags alone.")
@click.option(
    "--merge",
    multiple=True,
    type=PATH,
    help="Add a labelled sample, a batch's answers or another reviewer's corrections.jsonl, and stop.",
)
@click.option("--model", metavar="NAME", help="With --merge: the labels are this model's, and no person's.")
@common.encoding_option
def review(
    dataset: Path,
    encoder: str,
    no_probe: bool,
    merge: tuple[Path, ...],
    model: str | None,
    encoding: str,
    **options: Any,
) -> None:
    """Check and correct records in a browser."""
    if merge:
        reviewer = options["reviewer"]
        _show_merged(recast.merge_corrections(dataset, merge, reviewer=reviewer, model=model, encoding=encoding))
        return
    if model:
        raise click.UsageError("--model names the author of the files that --merge takes")
    with ExitStack() as starting:

        def announce(address: str) -> None:
            starting.close()
            click.echo(f"Review at {address} (Ctrl-C stops; every decision is already saved)")

        progress = starting.enter_context(progress_display())
        recast.review(dataset, encoder=None if no_probe else encoder, on_ready=announce, progress=progress, **options)


@command(RequestOptions, formats=(Use.SAMPLE,))
@click.argument("dataset", type=PATH)
@click.option("-n", "--size", type=click.IntRange(1), help="How many records. A batch has by default all that are due.")
@common.out_option
@queue_option
@split_option
@click.option("--to", default=RECORDS, metavar="FORMAT", help="One of the formats below.")
@encoder_option
@click.option("--model", metavar="NAME", help="The language model that a batch's requests name.")
@click.option("--blind", is_flag=True, help="Write the bare texts, with no labels of the annotator or of a model.")
@click.option("--force", is_flag=True, help="Replace an earlier sample.")
def sample(dataset: Path, out: Path, **options: Any) -> None:
    """Write the next undecided records of a queue, to be labelled elsewhere."""
    with progress_display() as progress:
        written = recast.sample(dataset, out, progress=progress, **options)
    show(f"wrote {written.path}: {len(written.records)} record(s)")
    its_format = load_format(options["to"])
    step = "Have the model answer them" if its_format.serves(Use.BATCH) else "Correct them"
    show(f"{step}, and then run: recast review {dataset} --merge {its_format.merged_as or out}")
    if its_format.serves(Use.BATCH) and not (options["model"] or its_format.argument):
        common.warn("warning: the requests name no model, which most services need; add --model NAME")


@click.command()
@click.argument("dataset", type=PATH)
@click.option(
    "--show", "shown", default=SHOWN_CHANGES, type=click.IntRange(0), help="Fixed and broken targets to list."
)
@common.json_option
def score(dataset: Path, shown: int, as_json: bool) -> None:
    """Compare the present annotator with the reviewed labels."""
    result = recast.score(dataset)
    if as_json:
        show_json(result.to_json())
    else:
        show(*score_lines(result), "", *map(draw_table, score_tables(result, shown)))


@click.command()
@click.argument("dataset", type=PATH)
@common.out_option
@encoder_option
@click.option("--device", default="cpu", help="Where the encoder runs: cpu, cuda, cuda:N, mps or auto.")
@click.option(
    "--dtype", default="auto", type=click.Choice(["auto", "float32", "bfloat16", "float16"]), help="Its precision."
)
@click.option("--force", is_flag=True, help="Replace an earlier model.")
@common.json_option
def learn(dataset: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Fit an annotator to the reviewed records, for `recast build MODEL`."""
    with progress_display() as progress:
        learned = recast.learn(dataset, out, progress=progress, **options)
    if as_json:
        show_json(learned.to_json())
    else:
        show(
            f"wrote {learned.path}: {learned.summary()}",
            "",
            *map(draw_table, learned_tables(learned)),
            *learned.advice(),
        )


COMMANDS = (ask, review, sample, score, learn)
