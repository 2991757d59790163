"""`sample`: records of a queue go out to be labelled elsewhere."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from recast.annotation.records import SILENT, STAMPS, VERSIONS, Record
from recast.core.errors import DataError, InputError, unknown_name
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.split_names import split_name
from recast.dataset.folder import Dataset, open_dataset
from recast.decisions.decision import RANDOM_QUEUE
from recast.decisions.ledger import HandedOut
from recast.formats import load_format
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import Format, Use
from recast.migrations.exports import upgrade_sample
from recast.reviewing.deciding import sight_of
from recast.reviewing.index import Filter
from recast.reviewing.queues import BLIND_QUEUE, SAMPLE_QUEUES, USEFUL_QUEUE, Queues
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


def sample(
    dataset: str | Path | Dataset,
    out: str | Path,
    *,
    size: int,
    queue: str = RANDOM_QUEUE,
    split: str | None = None,
    to: str = RECORDS,
    encoder: str | Path | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Sample:
    """Write the next undecided records of a queue, to be labelled elsewhere.

    Correct them, and give the result to `merge_corrections`. Until then the same records stay next in turn.

    Args:
        dataset: a dataset folder.
        out: the file to write, or for a tool, the folder.
        size: the most records to write.
        queue: "random" for an estimate of accuracy, "useful" for the records that would teach a learner most,
            "overlap" for inter-annotator agreement, or "all" for the files' order.
        split: take only records of this split. A random sample of one split is still unbiased.
        to: a format's name: "jsonl" for records, or a tool's, such as "brat". `recast sample --help` lists them all.
        encoder: for the queue "useful", as for `learn`.
        force: replace an earlier sample at `out`.
        progress: is told how far the learner of the queue "useful" has got.

    Returns:
        The path, and the records as they went out.
    """
    dataset = open_dataset(dataset)
    out = Path(out)
    within = _checked_request(dataset, size, queue, split)
    its_format = load_format(to, Use.SAMPLE)
    with _destination(out, its_format, dataset, force=force) as place, closing(Session(dataset, "", {})) as session:
        proposals: dict[str, Record] = {}
        if queue == USEFUL_QUEUE:
            numbers, proposals = _most_useful(session, size, within, str(encoder) if encoder else None, progress)
        else:
            numbers = _next_undecided(session, size, queue, within)
        if not numbers:
            raise DataError(f"the queue {queue} has no record left to decide")
        outings = [_handed_out(session, number, queue, within) for number in numbers]
        records = [_to_label(session, number, outing, proposals) for number, outing in zip(numbers, outings)]
        dataset.ledger.add(outings)
        corpus = Corpus(
            schema=dataset.schema, splits=[""], records=lambda _: iter(records), background=dataset.about.background
        )
        its_format.write_sample(corpus, place)
    return Sample(out, records)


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


def _checked_request(dataset: Dataset, size: int, queue: str, split: str | None) -> str:
    """The name of the split to draw from, or "" for all."""
    if not dataset.path.is_dir():
        raise InputError(f"{dataset.path}: name the dataset's folder, and choose a split with --split")
    if size < 1:
        raise InputError("a sample needs at least one record")
    if queue not in SAMPLE_QUEUES:
        raise unknown_name("queue", queue, SAMPLE_QUEUES)
    if split and queue == BLIND_QUEUE:
        raise InputError("the overlap is the same for every reviewer, so it cannot be confined to a split")
    if split and split_name(split) not in dataset.files:
        raise unknown_name("split", split, dataset.files)
    return split_name(split) if split else ""


def _next_undecided(session: Session, size: int, queue: str, within: str) -> list[int]:
    """Every reviewer gets the same blind sample. In the other queues, what anyone has decided is passed over."""
    index = session.index
    queues = session.queues if queue == BLIND_QUEUE else Queues(index, session.corrections, None, size)
    numbers = queues.undecided(queue, Filter(split=within))
    # Records with one key share their decisions, so only the first is offered.
    return list(islice((number for number in numbers if index.number_of[index.entries[number].key] == number), size))


def _most_useful(
    session: Session, size: int, within: str, encoder: str | None, progress: Progress
) -> tuple[list[int], dict[str, Record]]:
    """The records that would teach most, and the learner's proposals for them."""
    from recast.learning.teaching import Teaching
    from recast.reviewing.active_learning import ActiveLearner

    learner = ActiveLearner(Teaching(session.dataset, encoder, progress=progress))
    pool = session.proposing.pool(within)
    learner.read(pool, list(pool))
    chosen = learner.round(session.tally.settled(), pool, size)
    return [session.index.number_of[key] for key in chosen.order], chosen.proposals


def _to_label(session: Session, number: int, outing: HandedOut, proposals: dict[str, Record]) -> Record:
    proposal = None if session.corrections.standing(outing.key) else proposals.get(outing.key)
    record = proposal or session.shown(number, outing.queue) or session.automatic(number)
    drawn = {"queue": outing.queue, "within": outing.within, "name": outing.name}
    return record.without_info(*_NOT_HANDED_OUT).with_info({"sample": drawn})


def _handed_out(session: Session, number: int, queue: str, within: str) -> HandedOut:
    sight = sight_of(session.dataset, session.automatic(number), queue, within)
    earlier = [decision.id for decision in session.corrections.history(sight.key)]
    shown = session.revision(number, queue)
    # Drawn again after an undo or a rebuild, the same record is another outing, and its line is no repetition.
    return HandedOut(**dict(sight), name=identity_of(dict(sight), earlier)[:12], revision=tuple(shown))
