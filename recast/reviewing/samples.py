"""`sample`: records of a queue go out to be labelled elsewhere."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recast.annotation.records import SILENT, STAMPS, VERSIONS, Record
from recast.asking.options import RequestOptions
from recast.core.config import takes
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.pairs import PairLayer, open_layer
from recast.decisions.decision import RANDOM_QUEUE
from recast.decisions.ledger import HandedOut
from recast.formats import load_format
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import Format, Use
from recast.migrations.exports import upgrade_sample
from recast.reviewing.batches import write_batch
from recast.reviewing.blind import BLIND_SIGHT, bare_text
from recast.reviewing.choosing import Choice
from recast.reviewing.deciding import sight_of
from recast.reviewing.queues import USEFUL_QUEUE
from recast.reviewing.requests import Requests
from recast.reviewing.session import Session
from recast.storage.files import refuse_other_kind, whole_folder, write_json
from recast.storage.reading import read_settings

RECORDS = "jsonl"
_MARKER_FILE = "recast-sample.json"
_MARKER_VERSION = 1
_NOT_HANDED_OUT = (*STAMPS, SILENT, "overruled", VERSIONS)


@dataclass(frozen=True)
class Sample:
    """What `sample` wrote: the file or folder (`path`), and its `records`."""

    path: Path
    records: list[Record]


@takes(RequestOptions)
def sample(
    dataset: str | Path | Dataset,
    out: str | Path,
    *,
    size: int | None = None,
    queue: str = RANDOM_QUEUE,
    split: str | None = None,
    to: str = RECORDS,
    encoder: str | Path | None = None,
    model: str | None = None,
    blind: bool = False,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Sample:
    """Write the next undecided records of a queue, to be labelled elsewhere.

    Correct them, and give the result to `merge_corrections`. Until then the same records stay next in turn. With
    `to="openai-batch"` they go out as requests to a language model, and the options below say how it is asked.

    Args:
        dataset: a dataset folder, or its folder `pairs`, to judge those.
        out: the file to write, or for a tool, the folder.
        size: the most records to write. A batch of requests has by default all that are due.
        queue: "random" for an estimate of accuracy, "useful" for the records that would teach a learner most,
            "disputed" for those on which a language model and the annotator disagree, "overlap" for
            inter-annotator agreement, or "all" for the files' order.
        split: take only records of this split. A random sample of one split is still unbiased.
        to: a format's name: "jsonl" for records, or a tool's, such as "brat". `recast sample --help` lists them all.
        encoder: for the queue "useful", as for `learn`.
        model: the language model that the requests name.
        blind: write the bare texts, with no labels of the annotator or of a model.
        force: replace an earlier sample at `out`.
        progress: is told how far the learner of the queue "useful" has got.

    Returns:
        The path, and the records as they went out.
    """
    dataset = open_layer(dataset)
    out = Path(out)
    its_format = load_format(to, Use.SAMPLE)
    is_batch = its_format.serves(Use.BATCH)
    if not is_batch and (model or options):
        raise InputError(
            f"{next(iter(options), 'model')} is for requests to a language model, as with --to openai-batch"
        )
    if not is_batch and size is None:
        raise InputError("say how many records the sample should have, with -n")
    if isinstance(dataset, PairLayer) and (queue == USEFUL_QUEUE or not (is_batch or to == RECORDS)):
        raise InputError(f"pairs have no labels to correct or to learn, so they go out as {RECORDS} or as a batch")
    choice = Choice.of(dataset, size, queue, split, encoder, progress)
    with _destination(out, its_format, dataset, force=force) as place, closing(Session(dataset, "", {})) as session:
        if is_batch:
            requests = Requests(session, model or its_format.argument or None, RequestOptions.of(**options))
            return Sample(out, _write_requests(session, choice, requests, its_format, place))
        return Sample(out, _write_records(session, choice, its_format, place, blind=blind))


def _write_records(session: Session, choice: Choice, its_format: Format, out: Path, *, blind: bool) -> list[Record]:
    dataset = session.dataset
    numbers, proposals = choice.undecided(session)
    if not numbers:
        raise DataError(f"the queue {choice.queue} has no record left to decide")
    outings = [_handed_out(session, number, choice.queue, choice.within, blind=blind) for number in numbers]
    records = [_to_label(session, number, outing, proposals) for number, outing in zip(numbers, outings)]
    dataset.ledger.add(outings)
    corpus = Corpus(
        schema=dataset.schema, splits=[""], records=lambda _: iter(records), background=dataset.about.background
    )
    its_format.write_sample(corpus, out)
    return records


def _write_requests(
    session: Session, choice: Choice, requests: Requests, its_format: Format, out: Path
) -> list[Record]:
    due = choice.due(session, requests)
    session.corrections.append(requests.recovered)
    if not due:
        passed_over = requests.given_up.counts.total()
        advice = f"; --again asks about the {passed_over:,} whose answers were faulty twice" if passed_over else ""
        raise DataError(f"no record is due to be asked about{advice}")
    write_batch(session, requests, due, its_format, out)
    return [request.automatic for request in due]


def _earlier_entries(out: Path) -> list[str]:
    """The files that an earlier sample wrote in the folder `out`. Any other is the user's, and stays."""
    described: Json = {}
    with suppress(InputError):
        described = read_settings(out / _MARKER_FILE)
    return upgrade_sample(described, out)["entries"]


@contextmanager
def _destination(out: Path, its_format: Format, dataset: Dataset, *, force: bool) -> Iterator[Path]:
    """The file to write, or a folder that will take the place of `out`."""
    files = its_format.sample_files(out)
    for file, signature in files.items():
        refuse_other_kind(file, "a sample" if file == out else "a sample's configuration", signature)
    if files and out.suffix != ".json" and out.resolve().parent == dataset.folder.resolve():
        raise InputError(f"{out}: in the dataset's folder it would be read as a split; name a file elsewhere")
    if (out.is_file() if files else (out / _MARKER_FILE).exists()) and not force:
        raise InputError(f"{out}: already exists, and may hold labels that were not merged; pass --force to replace it")
    if files:
        out.parent.mkdir(parents=True, exist_ok=True)
        yield out
        return
    with whole_folder(out, force=force, marker=_MARKER_FILE, owns=_earlier_entries(out).__contains__) as folder:
        yield folder
        entries = sorted(entry.name for entry in folder.iterdir())
        described = {"format_version": _MARKER_VERSION, "format": its_format.name, "entries": entries}
        write_json(folder / _MARKER_FILE, described)


def _to_label(session: Session, number: int, outing: HandedOut, proposals: dict[str, Record]) -> Record:
    proposal = None if session.corrections.standing(outing.key) else proposals.get(outing.key)
    # A file has no room for suggestions, so it has a model's labels wherever the dataset has.
    answer = None if session.revision(number, outing.queue) else session.corrections.latest_answer(outing.key)
    record = proposal or session.shown(number, outing.queue, answer) or session.automatic(number)
    drawn = {"queue": outing.queue, "within": outing.within, "name": outing.name}
    if outing.blind:
        return bare_text(session, number).with_info({"sample": drawn | {"blind": True}})
    return record.without_info(*_NOT_HANDED_OUT).with_info({"sample": drawn})


def _handed_out(session: Session, number: int, queue: str, within: str, *, blind: bool) -> HandedOut:
    sight = sight_of(session.dataset, session.automatic(number), queue, within)
    earlier = [decision.id for decision in session.corrections.history(sight.key)]
    shown = [] if blind else session.revision(number, queue)
    if blind:
        sight = sight.model_copy(update=BLIND_SIGHT)
    # Drawn again after an undo or a rebuild, the same record is another outing, and its line is no repetition.
    return HandedOut(**dict(sight), name=identity_of(dict(sight), earlier)[:12], revision=tuple(shown))
