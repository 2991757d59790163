"""Croissant 1.0 metadata for an export's Parquet files, by which dataset search engines and loaders find them."""

import re
from pathlib import Path

from recast.core.json_rows import Json
from recast.publishing.licence_names import licence_url
from recast.publishing.release import Release
from recast.schemas.task_schema import TaskSchema
from recast.storage.hashes import file_hash

CROISSANT_FILE = "croissant.json"
_CROISSANT_TERMS = (
    "citeAs column extract field fileProperty fileObject fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace samplingRate separator source subField transform "
    "equivalentProperty"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def _field(name: str, kind: str, description: str, source: Json) -> Json:
    return {
        "@type": "cr:Field",
        "@id": name,
        "name": name,
        "description": description,
        "dataType": kind,
        "source": source,
    }


def _record_set(split: str, file: str, schema: TaskSchema) -> Json:
    def column(name: str) -> Json:
        return {"fileObject": {"@id": file}, "extract": {"column": name}}

    def of_target(key: str, kind: str, description: str) -> Json:
        return _field(f"{split}/targets/{key}", kind, description, column("targets") | {"transform": {"jsonPath": key}})

    spans = ("span1", "span2") if schema.kind == "edge" else ("span1",)
    parts = [
        *(
            of_target(key, "sc:Integer", "Its first token, and the one after its last.") | {"repeated": True}
            for key in spans
        ),
        of_target("label", "sc:Integer", f"An index into: {', '.join(schema.labels)}."),
        of_target("info", "sc:Text", "What else is known of the target, as JSON."),
    ]
    targets = {"@type": "cr:Field", "@id": f"{split}/targets", "name": f"{split}/targets", "repeated": True}
    fields = [
        _field(f"{split}/id", "sc:Text", "The record's name.", column("id")),
        _field(f"{split}/text", "sc:Text", "Tokens joined by single spaces.", column("text")),
        targets | {"description": "The labelled spans.", "subField": parts},
        _field(f"{split}/info", "sc:Text", "What else is known of the record, as JSON.", column("info")),
    ]
    if schema.constraints.pair:
        fields.append(_field(f"{split}/boundary", "sc:Integer", "The hypothesis's first token.", column("boundary")))
    return {"@type": "cr:RecordSet", "@id": split, "name": split, "key": {"@id": f"{split}/id"}, "field": fields}


def _file_object(folder: Path, file: str) -> Json:
    return {
        "@type": "cr:FileObject",
        "@id": file,
        "name": file,
        "contentUrl": file,
        "contentSize": f"{(folder / file).stat().st_size} B",
        "encodingFormat": "application/x-parquet",
        "sha256": file_hash(folder / file),
    }


def _full_version(version: str) -> str:
    """Croissant wants three numbers, so 2 and 1.1 become 2.0.0 and 1.1.0."""
    if not re.fullmatch(r"\d+(\.\d+)?", version):
        return version
    return version + ".0" * (2 - version.count("."))


def croissant(schema: TaskSchema, release: Release, folder: Path, files: dict[str, str], languages: list[str]) -> Json:
    """The metadata of an export, with a record set for each split. What is not known is left out.

    Args:
        schema, release: the dataset's.
        folder: the export's.
        files: the path of each split's file in that folder.
        languages: the codes of those that are known.
    """
    described = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": release.name,
        "description": release.description or schema.description or f"Texts with labels for the task {schema.name}.",
        "version": _full_version(release.version),
        "creator": [{"@type": "sc:Person", "name": author} for author in release.authors],
        "license": licence_url(release.licence) or release.licence,
        "citeAs": release.citation.strip(),
        "url": release.url,
        "datePublished": release.date and release.date.isoformat(),
        "inLanguage": languages,
        "rai:dataUseCases": release.intended_use,
        "rai:dataLimitations": list(release.limits),
        "distribution": [_file_object(folder, file) for file in files.values()],
        "recordSet": [_record_set(split, file, schema) for split, file in files.items()],
    }
    return {key: value for key, value in described.items() if value}
