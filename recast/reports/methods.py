"""A paragraph on the methods, and BibTeX for what was used, from the manifests and the saved results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recast.behaviour.results import BehaviourResult, Erasure
from recast.core.languages import languages_text
from recast.dataset.origins import origin_shares
from recast.reports.gathering import Column, Gathered, ModelNames
from recast.reports.pairing import comparisons
from recast.reports.probe_tables import code_blocks
from recast.reports.settings import column_settings, revisions, with_revision
from recast.reports.views import ASSETS
from recast.tasks.registry import task_of

NAMED_SOURCES = 4
_SCORING = {
    "label": "its label",
    "probability": "its probabilities, after a start token",
    "pseudo-likelihood": "pseudo-log-likelihood (Salazar et al. 2020)",
    "pseudo-likelihood, within words": "pseudo-log-likelihood with the rest of each word masked (Kauf & Ivanova 2023)",
    "chat prompts": "the probability of each answer in its chat template",
    "plain prompts": "the probability of each answer after a plain prompt",
}


def _dataset_sentence(one: Gathered) -> str:
    about = one.dataset.about
    records = f"{about.counts.records:,}"
    credits = list(dict.fromkeys(str(source.get("credit") or source.get("name")) for source in about.sources))
    sources = ", ".join(credits) if len(credits) <= NAMED_SOURCES else f"{len(credits)} files"
    task = task_of(one.dataset)
    name = f"{one.name} (after {task.origin})" if task and task.origin else one.name
    if about.generated is not None:
        return f"{name} has {records} generated records (seed {about.seed})."
    if about.imported is not None:
        return f"{one.name} has {records} records imported from {sources}."
    helpers = "".join(f", with {model}" for model in (about.annotator.models if about.annotator else ()))
    if about.options.get("design") == "controlled":
        helpers += ", in the controlled design, which adds made-up text"
    # The manifest's own count has the made-up rows too.
    rows = sum(source.get("rows", 0) for source in about.sources) or about.counts.rows
    origins = origin_shares(one.dataset)
    is_automatic = origins.automatic == origins.total if origins else about.all_automatic
    language = "" if about.is_english else f" in {languages_text(about.languages)}"
    kind = "automatically labelled records" if is_automatic else "records"
    sentence = f"{name} has {records} {kind}{language} from {rows:,} rows of {sources}{helpers}."
    needs_origins = origins and (not is_automatic or origins.models or origins.teachers)
    return f"{sentence} {origins.text()}" if origins and needs_origins else sentence


def _dataset_sentences(gathered: Sequence[Gathered]) -> Iterator[str]:
    if not gathered:
        return
    manifests = [one.dataset.about for one in gathered]
    versions = ", ".join(dict.fromkeys(about.recast_version for about in manifests))
    used_parsers = [about.parser for about in manifests if about.parser]
    parsers = dict.fromkeys(f"{parser.get('name')} {parser.get('version', '')}".strip() for parser in used_parsers)
    from_parses = f", from parses by {' and '.join(parsers)}" if parsers else ""
    yield f"Datasets were made with recast {versions}{from_parses}."
    yield from map(_dataset_sentence, gathered)
    exception = ", except where a source gave its own splits" if any(about.given_splits for about in manifests) else ""
    yield f"Records that share a sentence stand in one split{exception}."


def _check_sentences(gathered: Sequence[Gathered], names: ModelNames) -> Iterator[str]:
    whose = defaultdict(list)
    for one in gathered:
        for check in one.checks:
            if check.method:  # One that found too little to train on has none.
                lookups = [name for name in check.accuracy or () if name not in ("probe", "prior")]
                how = f"layer {check.layer} of {names[check.encoder]} ({check.method})"
                whose[how, ", ".join(lookups)].append(one.name)
    for (how, listed), datasets in whose.items():
        yield (
            f"The verdict on {', '.join(dict.fromkeys(datasets))} compares one probe of {how} with the label prior "
            f"and with these lookups: {listed}."
        )


def _trained_probes(column: Column, names: ModelNames) -> str:
    """Which heads each encoder had. The runs that share a column may differ in that."""
    by_heads = defaultdict(list)
    for encoder, name in revisions(column, names).items():
        by_heads[" and ".join(sorted(row.head for row in column.rows if row.encoder == encoder))].append(name)
    clauses: list[str] = []
    for heads, encoders in by_heads.items():
        trained = "on those" if clauses else "were trained on frozen vectors"
        clauses.append(f"{heads} probes {trained} of {', '.join(encoders)}")
    return ", and ".join(clauses)


def _probe_sentences(columns: Sequence[Column], names: ModelNames) -> Iterator[str]:
    whose = defaultdict(list)
    for column in columns:
        whose[f"{_trained_probes(column, names)}, with {column_settings(column, names)}"].append(column.name)
    if columns:
        yield "The method of probing follows Tenney et al. 2019 and Chen & Gao 2022."
    yield from (f"On {', '.join(datasets)}, {how}." for how, datasets in whose.items())
    if any(row.selectivity for column in columns for row in column.rows):
        yield "Selectivity is against control tasks (Hewitt & Liang 2019)."
    for column in columns:
        if blocks := code_blocks(column):
            yield f"The online code (Voita & Titov 2020) of {column.name} has {blocks}."


def _behaviour_sentences(behaviours: Sequence[BehaviourResult], names: ModelNames) -> Iterator[str]:
    for result in behaviours:
        for model in result.results:
            prompts = f", averaged over {len(model.prompts)} prompts" if len(model.prompts) > 1 else ""
            name = with_revision(names[model.model], model.revision)
            yield f"On {result.source}, {name} was scored by {_SCORING.get(model.method, model.method)}{prompts}."
    if credits := dict.fromkeys(credit for result in behaviours for credit in result.credits):
        yield f"The test items follow {'; '.join(credits)}."


def _erasure_sentences(erasures: Sequence[Erasure]) -> Iterator[str]:
    done = [erasure for erasure in erasures if "erased" in erasure.accuracy]
    if done:
        draws = " or ".join(map(str, sorted({erasure.draws for erasure in done})))
        yield (
            f"Labels were erased with LEACE (Belrose et al. 2023), and compared with {draws} draws each of two "
            "controls of the same rank: random directions, and LEACE of shuffled labels."
        )


def _interval_sentences(
    gathered: Sequence[Gathered], columns: Sequence[Column], behaviours: Sequence[BehaviourResult]
) -> Iterator[str]:
    bootstrapped = [column.name for column in columns if column.studies[0].interval_method == "bootstrap"]
    jackknifed = [column for column in columns if column.studies[0].interval_method == "jackknife"]
    checks = [check for one in gathered for check in one.checks]
    has_jackknifed_check = any(check.judged and check.interval_method == "jackknife" for check in checks)
    if jackknifed or has_jackknifed_check or behaviours or any(one.erasures for one in gathered):
        yield (
            "Intervals are 95%, with the variance from a jackknife over groups of records or items. A percentage's is "
            "Wilson's, at the number of independent items that would vary as much, and any other is Student's."
        )
    if several_seeds := [column.name for column in jackknifed if column.studies[0].settings.get("seeds") != 1]:
        yield f"Those of the probes on {', '.join(several_seeds)} include the variance between seeds."
    if any(len(model.prompts) > 1 for result in behaviours for model in result.results):
        yield "Those of a prompted model include the variance between prompts."
    if bootstrapped:
        yield f"The intervals of the probes on {', '.join(bootstrapped)} are 95%, from a bootstrap over groups."
    has_p = any(comparisons(column).corrections() for column in columns)
    if has_p or any(result.differences for result in behaviours):
        yield "Differences are paired by group, and their p-values have Holm's correction, as each table says."


def methods(gathered: Sequence[Gathered], behaviours: Sequence[BehaviourResult], names: ModelNames) -> tuple[str, str]:
    """The paragraph, and the BibTeX entries of the works that it names. `behaviours` has every run of `behave`."""
    columns = [column for one in gathered for column in one.columns]
    sentences = [
        *_dataset_sentences(gathered),
        *_check_sentences(gathered, names),
        *_probe_sentences(columns, names),
        *_behaviour_sentences(behaviours, names),
        *_erasure_sentences([erasure for one in gathered for erasure in one.erasures]),
        *_interval_sentences(gathered, columns, behaviours),
    ]
    paragraph = " ".join(dict.fromkeys(sentences))
    # In the file, the comment above each entry has the words by which the paragraph cites it.
    references = (ASSETS / "references.bib").read_text(encoding="utf-8")
    entries = re.findall(r"^% ([^\n]+)\n(@.+?^\})$", references, re.MULTILINE | re.DOTALL)
    return paragraph, "\n\n".join(entry for citation, entry in entries if citation in paragraph) + "\n"
