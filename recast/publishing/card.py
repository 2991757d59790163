"""The dataset card of an export. Every sentence in it is worked out from this very dataset, or is its makers' own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from recast.core.findings import ERRORS, WARNINGS
from recast.core.json_rows import Json
from recast.core.languages import languages_text
from recast.core.text import listed_counts, printable
from recast.dataset.folder import Dataset
from recast.dataset.manifest import UNKNOWN_LANGUAGE, UNSTATED, Manifest
from recast.dataset.measurements import OWN_LOOKUP, TERMS, verdict_text
from recast.dataset.origins import AUTOMATIC, OriginShares, origin_shares, rows_text
from recast.dataset.probe_results import CheckResult
from recast.dataset.saved_results import load_results
from recast.publishing.licence_names import hub_licence
from recast.publishing.licences import forbids_commercial_use
from recast.publishing.pair_section import pair_paragraphs
from recast.publishing.rebuilding import SCHEMA_FILE, Rebuilding
from recast.publishing.release import Release
from recast.scoring.agreement import annotator_agreement
from recast.scoring.score import describe_labels, sample_accuracy
from recast.sources.reader import ANNOTATED_LAYOUTS
from recast.tasks.registry import task_of

_CREATORS = {"source": "found", "reviewer": "other", **dict.fromkeys(AUTOMATIC, "machine-generated")}
_MOST_LISTED_SOURCES = 30
_MARKUP = re.compile(r"(?P<interval>\[(?:-?[\d.]+, -?[\d.]+|too few groups[a-z ]*)\](?![(:]))|[\\|<>\[\]`*#&]")
_HASH_DIGITS = 8
_MOST_SHOWN_BYTES = 20_000  # of a schema or a task's file
# Warnings of `validate` about the state of the dataset's folder, and not about its records.
_ABOUT_THE_FOLDER = ("file-ignored", "task-missing", "count-stale")
# The build notes where one rule of a task wins over a later one. Their order is meant to decide that.
_RULE_ORDER = "targets keep the label of the rule"


def _text(text: object) -> str:
    """Neither Markdown, HTML nor a terminal's escape codes. An interval's brackets stay, where they start no link."""
    plain = printable(" ".join(str(text).split()))
    return _MARKUP.sub(lambda found: found["interval"] or f"\\{found[0]}", plain)


def _paragraphs(text: str) -> list[str]:
    return [_text(paragraph) for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def _table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_text, cells)) + " |" for cells in lines)


def _code(text: str, language: str = "") -> str:
    """A block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = (printable(line.expandtabs(4)) for line in text.strip().splitlines())
    return "\n".join([fence + language, *lines, fence])


def _section(title: str, parts: Iterable[object]) -> list[object]:
    """Nothing, if it has no part."""
    present = list(filter(None, parts))
    return [f"## {title}", *present] if present else []


class _Statistics:
    """Counts of the exported records."""

    def __init__(self, dataset: Dataset) -> None:
        self.records: Counter[str] = Counter()
        self.tokens: Counter[str] = Counter()
        self.labels: dict[str, Counter[str]] = defaultdict(Counter)
        self.flags: Counter[str] = Counter()
        self.made_up = 0
        for split in dataset.files:
            for record in dataset.records(split):
                self.records[split] += 1
                self.tokens[split] += len(record.tokens)
                self.labels[split].update(target.label for target in record.targets)
                self.flags.update(record.flags)
                self.made_up += "made_up" in record.info
        self.all_labels = sum(self.labels.values(), Counter[str]())


def _verdict(check: CheckResult) -> list[str]:
    """The verdict, and every system's score in the measure that decided it."""
    parts = [f"**{check.verdict}**: {_text(verdict_text(check, check.encoder))}"]
    if judged := check.judged:
        rows = [[name, score.text(), TERMS.get(name, OWN_LOOKUP)] for name, score in judged.scores.items()]
        parts.append(_table(["system", f"{judged.measure}, with its 95% interval", "what it is"], rows))
        parts.append(f"*{judged.measure.capitalize()}.* {TERMS[judged.measure]}")
    return parts


def _means(about: Manifest) -> str:
    """The parser and the models that had a hand in the labels."""
    models = about.annotator.models if about.annotator else {}
    used = [f"{name} (revision {str(model.get('revision'))[:12]})" for name, model in models.items()]
    if about.parser:
        used.insert(0, f"parses by {about.parser.get('name')} {about.parser.get('version', '')}")
    return f"The dataset was built by recast {about.recast_version}" + (f", with {', '.join(used)}." if used else ".")


def _parser_terms(about: Manifest) -> str | None:
    parser = about.parser or {}
    if not parser.get("licence"):
        return None
    ban = ", which forbids commercial use" if forbids_commercial_use(parser["licence"]) else ""
    return _text(f"The texts were parsed by {parser.get('name')}. Its licence is {parser['licence']}{ban}.")


def _is_surely_automatic(dataset: Dataset) -> bool:
    """Of a dataset that records no origins: no source brought annotation, and its task takes none from a table."""
    task = task_of(dataset)
    note = task and task.origin_note()
    brings_annotation = any(source.get("layout") in ANNOTATED_LAYOUTS for source in dataset.about.sources)
    return not brings_annotation and not (note and note.default == "source")


def _origin(dataset: Dataset, shares: OriginShares | None) -> str:
    about = dataset.about
    counted = _text(shares.text()) if shares else "The dataset does not record where each label came from."
    if about.generated is not None:
        return f"**The texts and labels are generated**, by recast {_text(about.recast_version)}. {counted}"
    if about.imported is not None:
        return f"The labels were imported from the files below; recast does not know how they were made. {counted}"
    origins = set(shares.counts) if shares else {UNSTATED}
    if origins == {"source"}:
        headline = "**The labels are the source corpus's own.**"
    elif origins <= {*AUTOMATIC, UNSTATED} and (UNSTATED not in origins or _is_surely_automatic(dataset)):
        headline = "**The labels are automatic.**"
    else:
        headline = "**Some of the labels are automatic.**" if origins & set(AUTOMATIC) else ""
    return f"{headline} {counted} {_text(_means(about))}".strip()


def saved_checks(dataset: Dataset) -> list[CheckResult]:
    """The results of `check` that speak of just the records that are exported."""
    checks = load_results(dataset, "check", CheckResult).values()
    return [check for check in checks if check.selection == dataset.selection]


@dataclass
class Card:
    """All that an export's card is made from.

    Attributes:
        sources: as the export lists them.
        warnings: how often `validate` gives each warning.
        conflicts: sentences on the licence.
        configs, split_names: the Hub's configurations, and its name for each split.
    """

    dataset: Dataset
    release: Release
    sources: list[Json]
    rebuilding: Rebuilding
    warnings: Mapping[str, int]
    conflicts: list[str]
    configs: list[Json] = field(default_factory=list)
    split_names: dict[str, str] = field(default_factory=dict)

    def _front_matter(self, shares: OriginShares | None) -> str:
        """The keys by which the Hub lists a dataset. What is not known is left out."""
        import yaml

        origins = shares.counts if shares else {}
        creators = {_CREATORS[origin] for origin in origins if origin in _CREATORS}
        front = {
            "pretty_name": self.release.name,
            **(hub_licence(self.release.licence) if self.release.licence else {}),
            "language": [code for code in self.dataset.about.languages if code != UNKNOWN_LANGUAGE],
            "tags": ["probing", "recast"],
            "configs": self.configs,
            "annotations_creators": sorted(creators),
        }
        return f"---\n{yaml.safe_dump({key: value for key, value in front.items() if value}, sort_keys=False)}---"

    def _opening(self) -> list[object]:
        release = self.release
        schema = self.dataset.schema
        about = self.dataset.about
        details = {
            "Version": release.version,
            "Authors": ", ".join(release.authors),
            "Date": release.date,
            "Licence": release.licence,
            "Home": release.url,
        }
        return [
            f"# {_text(release.name)}",
            *_paragraphs(release.description),
            _text(schema.description),
            not about.is_english and f"The texts are in {_text(languages_text(about.languages))}.",
            "\n".join(f"- {name}: {_text(value)}" for name, value in details.items() if value),
            *_section("Intended use", _paragraphs(release.intended_use)),
        ]

    def _precisions(self) -> list[object]:
        """Each label's precision in the reviewed random sample."""
        sample = sample_accuracy(self.dataset)
        if not (sample and sample.by_label):
            return []
        rows: list[Sequence[object]] = [
            [name, one.targets, one.precision.text()] for name, one in sample.by_label.items()
        ]
        labels = self.dataset.about.counts.labels
        rows += [[name, 0, "not known"] for name in labels if name not in sample.by_label]
        return [_table(["label", "given in the sample", "precision, with its 95% interval"], rows)]

    def _labels(self, shares: OriginShares | None, statistics: _Statistics) -> list[object]:
        dataset = self.dataset
        about = dataset.about
        made_up = (
            f"{statistics.made_up:,} of the {statistics.records.total():,} records hold text that recast put together, "
            "and no source wrote. They have `made_up` in their `info`."
        )
        by_order = [f"{count:,} {note}" for note, count in about.counts.notes.items() if note.startswith(_RULE_ORDER)]
        agreement = annotator_agreement(about)
        return [
            _origin(dataset, shares),
            statistics.made_up and made_up,
            by_order and _text(f"An earlier rule wins over a later one: {'; '.join(by_order)}."),
            about.generated is None and _text(describe_labels(dataset)),
            *self._precisions(),
            agreement and agreement.describe_annotators(),
        ]

    def _source_names(self) -> list[str]:
        """The name of each source. Files that share one are told apart by the start of their hash."""
        namesakes = Counter(source.get("name") for source in self.sources)
        names = []
        for source in self.sources:
            name = str(source.get("name"))
            digest = source.get("sha256") or source.get("content") or ""
            names.append(f"{name} (hash {digest[:_HASH_DIGITS]})" if digest and namesakes[name] > 1 else name)
        return names

    def _sources(self) -> list[object]:
        unstated = "not known to recast: see the source"
        rows = [
            [name, one.get("credit") or "", one.get("licence") or unstated]
            for name, one in zip(self._source_names(), self.sources)
        ]
        if len(rows) > _MOST_LISTED_SOURCES:
            alike = Counter((credit, licence) for _, credit, licence in rows)
            rows = [[f"{count:,} file(s)", *terms] for terms, count in alike.items()]
        rows += [["as its authors state", one.credit, one.licence or unstated] for one in self.release.sources]
        if not rows:
            return []
        table = _table(["source", "credit", "licence"], rows)
        return ["The texts remain under their sources' terms.", table, _parser_terms(self.dataset.about)]

    def _counts(self, statistics: _Statistics) -> list[object]:
        splits = list(statistics.records)
        names = [self.split_names.get(split, split) for split in splits]
        split_rows = [
            [name, statistics.records[split], statistics.tokens[split], statistics.labels[split].total()]
            for name, split in zip(names, splits)
        ]
        label_rows = []
        for name, label in self.dataset.schema.labels.items():
            if total := statistics.all_labels[name]:
                by_split = [statistics.labels[split][name] for split in splits]
                label_rows.append([name, total, label.description, *by_split])
        left_out = self.dataset.left_out()
        return [
            _table(["split", "records", "tokens", "targets"], split_rows),
            left_out and f"Left out of this export: {listed_counts(left_out)}.",
            _table(["label", "targets", "meaning", *(f"in {name}" for name in names)], label_rows),
        ]

    def _limits(self, statistics: _Statistics, checks: list[CheckResult]) -> Iterator[str]:
        yield from self.release.limits
        yield from self.conflicts
        about = self.dataset.about
        counts = about.counts
        if counts.rejected:
            reasons = listed_counts(counts.rejections)
            yield f"Of {rows_text(about)}, {counts.rejected:,} gave no record: {reasons}."
        if about.imported:
            yield f"The import changed or left out: {listed_counts(about.imported)}."
        if notes := {note: count for note, count in counts.notes.items() if not note.startswith(_RULE_ORDER)}:
            yield f"The build noted: {listed_counts(notes)}."
        if statistics.flags:
            yield f"Some records are flagged in their info: {listed_counts(statistics.flags)}."
        for code, count in self.warnings.items():
            if code not in _ABOUT_THE_FOLDER:
                yield f"Validation warns {count:,} time(s) that {(ERRORS | WARNINGS).get(code, code)}."
        for warning in dict.fromkeys(chain.from_iterable(check.warnings for check in checks)):
            yield f"The check warns: {warning}."

    def _file(self, name: str) -> list[str]:
        content = self.rebuilding.files[name]
        language = {"toml": "toml", "json": "json", "py": "python"}.get(name.rpartition(".")[2])
        if not language or len(content) > _MOST_SHOWN_BYTES:
            return [f"It is in `{name}`."]
        return [f"This is `{name}`.", _code(content.decode(errors="replace"), language)]

    def _rebuilding(self) -> list[object]:
        rebuilding = self.rebuilding
        return [
            f"In this folder, with recast {_text(self.dataset.about.recast_version)}:",
            _code("\n".join(rebuilding.commands), "shell"),
            " ".join([*rebuilding.lacks, "`sha256sum -c SHA256SUMS` checks the files here."]),
        ]

    def text(self) -> str:
        """The card, as Markdown."""
        shares = origin_shares(self.dataset)
        statistics = _Statistics(self.dataset)
        checks = saved_checks(self.dataset)
        limits = "\n".join(f"- {_text(limit)}" for limit in self._limits(statistics, checks))
        citation = self.release.citation.strip()
        fields = (
            "`text` is tokens joined by single spaces. Spans count tokens and are end-exclusive. In a pair, `boundary` "
            "is the first token of the hypothesis. Each `info` is a JSON string. Under `unknown`, a record's says "
            "where it may have targets that it does not list; a token there has the label -1."
        )
        sections = [
            self._front_matter(shares),
            *self._opening(),
            *_section("The labels", self._labels(shares, statistics)),
            *_section("Sources", self._sources()),
            *_section("Counts", self._counts(statistics)),
            "## Can it be learned?",
            *(list(chain(*map(_verdict, checks))) or ["`recast check` has not been run on these records."]),
            *_section("The pairs", map(_text, pair_paragraphs(self.dataset, checks))),
            *_section("Known limits", [limits]),
            *_section("Fields", [self.configs and fields]),
            *_section("Schema", self._file(SCHEMA_FILE)),
            *_section("The task's file", self._file(self.rebuilding.task_file) if self.rebuilding.task_file else []),
            *_section("Rebuilding it", self._rebuilding()),
            *_section("Citation", [citation and _code(citation, "bibtex" if citation.startswith("@") else "")]),
        ]
        return "\n\n".join(str(section) for section in sections if section) + "\n"
