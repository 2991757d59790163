"""A paragraph on the methods, and BibTeX for what was used, from the manifests and the saved results."""

import re
from collections.abc import Sequence

from recast.annotators.registry import task_of
from recast.reports.gathering import Gathered
from recast.reports.tables import study_settings
from recast.reports.views import ASSETS

NAMED_SOURCES = 4


def _dataset_sentence(one: Gathered) -> str:
    about, counts = one.dataset.about, one.dataset.about.counts
    named = list(dict.fromkeys(str(source.get("credit") or source.get("name")) for source in about.sources))
    sources = ", ".join(named) if len(named) <= NAMED_SOURCES else f"{len(named)} files"
    name = f"{one.name} (after {task.origin})" if (task := task_of(one.dataset)) and task.origin else one.name
    if about.generated is not None:
        return f"{name} has {counts.records:,} generated records (seed {about.seed})."
    if about.imported is not None:
        return f"{one.name} has {counts.records:,} records imported from {sources}."
    models = "".join(f", with {model}" for model in (about.annotator.models if about.annotator else ()))
    models += (
        ", in the controlled design, which adds made-up text" if about.options.get("design") == "controlled" else ""
    )
    rows = sum(source.get("rows", 0) for source in about.sources) or counts.rows  # The latter has made-up rows too.
    return f"{name} has {counts.records:,} automatically labelled records from {rows:,} rows of {sources}{models}."


def methods(gathered: Sequence[Gathered]) -> tuple[str, str]:
    """The paragraph, and the entries for the works that it names."""
    abouts = [one.dataset.about for one in gathered]
    studies = [study for one in gathered for study in one.studies]
    rows = [row for study in studies for row in study.results]
    parsers = dict.fromkeys(
        f"{about.parser.get('name')} {about.parser.get('version', '')}".strip() for about in abouts if about.parser
    )
    models = {row.encoder: str(row.identity.get("revision", ""))[:8] for row in rows if not row.baseline}
    given = ", except where a source gave its own splits" if any(about.given_splits for about in abouts) else ""
    sentences = [
        "Datasets were made with recast "
        f"{', '.join(dict.fromkeys(about.recast_version for about in abouts))}"
        + (f", from parses by {' and '.join(parsers)}." if parsers else "."),
        *map(_dataset_sentence, gathered),
        f"Records that share a sentence stand in one split{given}.",
    ]
    if studies:
        heads = " and ".join(dict.fromkeys(row.head for row in rows))
        encoders = ", ".join(f"{name} (revision {revision})" for name, revision in models.items())
        sentences += [
            f"Probes (Tenney et al. 2019) with {heads} heads were trained on frozen vectors of {encoders}, with "
            f"{'; or '.join(dict.fromkeys(map(study_settings, studies)))}; layers were chosen on validation data."
        ]
    conditional = {
        "The method of probing follows Chen & Gao 2022.": bool(studies),
        "Selectivity is against control tasks (Hewitt & Liang 2019).": any(row.selectivity for row in rows),
        "Code lengths are online codes (Voita & Titov 2020).": any(row.mdl_kilobits for row in rows),
        "Labels were erased with LEACE (Belrose et al. 2023).": any(one.erasures for one in gathered),
        "Intervals are 95%, from a jackknife over groups of records and the variance between seeds.": any(
            s.splits for s in studies
        ),
        "Intervals are 95%, from a bootstrap over groups of records.": any(not study.splits for study in studies),
    }
    paragraph = " ".join(sentences + [sentence for sentence, holds in conditional.items() if holds])
    entries = re.findall(
        r"^% ([^\n]+)\n(@.+?^\})$", (ASSETS / "references.bib").read_text(encoding="utf-8"), re.M | re.S
    )
    return paragraph, "\n\n".join(entry for cited, entry in entries if cited in paragraph) + "\n"
