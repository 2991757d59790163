"""CoNLL-U exports, as the validator of Universal Dependencies and the library `conllu` see them."""

import conllu as library
import pytest
from helpers import FIXTURES, conllu, edges, records, write, write_jsonl
from test_annotated_sources import GERMAN, lines, spans
from udtools import Validator

import recast


def exported(data, tmp_path):
    return sorted((recast.export(data, tmp_path / "conllu", to="conllu", force=True) / "data").iterdir())


def errors(files):
    state = Validator(lang="ud", level=2, output=None).validate_files(list(map(str, files)))
    return [incident.testid for incident in state.error_tracker if incident.is_error()]


def made(task, source, tmp_path, name="data", **options):
    return recast.build(task, source, tmp_path / name, split="none", **options).path


def test_the_validator_can_fail(tmp_path):
    two_roots = "# sent_id = 1\n# text = a b\n" + conllu("a X _ 0 root", "b X _ 0 root") + "\n"
    assert errors([write(tmp_path / "a.conllu", two_roots)]) == ["multiple-roots"]


@pytest.mark.parametrize("task", ["srl", "monotonicity", "sa-ap", "whgap"])
def test_english_datasets_are_valid_at_level_2(task, built, tmp_path):
    files = exported(built(task), tmp_path)
    assert {file.suffix for file in files} == {".conllu"} and errors(files) == []


def test_odd_ids_decomposed_letters_and_several_sentences_are_valid_and_names_come_back(tmp_path):
    target = {"span1": [0, 2], "label": "a b,c"}
    rows = [
        {"id": name, "text": f"Zoe\u0308 Holm left {n} . It rained .", "targets": [target]}
        for n, name in enumerate(["a/b c", "a/b_c"])
    ]
    files = exported(recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "data").path, tmp_path)
    assert errors(files) == []
    assert spans(records(made("ner", files, tmp_path, "again"))[0]) == [("Zo\u00eb Holm", "a b,c")]


def test_roles_come_back_with_their_phrases_and_senses(built, tmp_path):
    def roles(path):
        return {r.text: sorted((t.labelled, t.phrase, t.roleset) for t in r.targets) for r in records(path)}

    assert roles(made("srl", exported(built("srl"), tmp_path), tmp_path)) == roles(built("srl"))
    assert any(target.phrase for record in records(built("srl")) for target in record.targets)


def test_a_word_whose_edge_was_left_out_has_a_stand_in_that_is_not_read_back(tmp_path, caplog):
    data = made("dep", write(tmp_path / "a.conllu", GERMAN), tmp_path, language="de")
    files = exported(data, tmp_path)
    assert errors(files) == [] and "stand-in marked Placeholder 1" in caplog.text
    (tree,) = library.parse(files[0].read_text())
    assert [word["head"] for word in tree] == [2, 0, 5, 3, 2, 2, 2] and tree[5]["misc"] == {
        "Placeholder": "UPOS,DEPREL"
    }
    again = edges(*records(made("dep", files, tmp_path, "again", language="de")))
    assert again == {(word.split()[0], label, head) for word, label, head in edges(*records(data))}


def test_a_second_head_and_a_cycle_go_to_misc_with_a_word(tmp_path, caplog):
    source = write(tmp_path / "a.conllu", conllu("Ida PROPN _ 2 nsubj", "sang VERB _ 0 root", "it PRON _ 2 obj"))
    data = made("dep", source, tmp_path, language="de")
    (record,) = records(data)
    further = [recast.Target((0, 1), "nsubj", (2, 3)), recast.Target((1, 2), "obj", (2, 3))]
    corpus = recast.Corpus(
        schema=recast.Dataset(data).schema,
        splits=["all"],
        records=lambda split: iter([record.with_targets([*record.targets, *further])]),
        whole_layer="dependencies",
    )
    file = tmp_path / recast.formats.load_format("conllu").write(corpus, tmp_path)["all"]
    assert errors([file]) == [] and "that are in MISC 2" in caplog.text
    assert [word["misc"].get("Recast") for word in library.parse(file.read_text())[0]] == [
        "nsubj:1-1>3-3",
        "obj:2-2>3-3",
        None,
    ]


@pytest.mark.parametrize(
    ("task", "content", "options", "columns", "first"),
    [
        ("pos", GERMAN, {}, "ID FORM UPOS MISC", {"upos": "PRON"}),
        ("morph", GERMAN, {"feature": "case"}, "ID FORM FEATS MISC", {"feats": {"Case": "Nom"}}),
        ("ner", lines(["Ida", "ging"], ["B-PER", "O"]), {}, "ID FORM MISC", {"misc": {"Recast": "PER:1-1"}}),
        ("dep", conllu("Ida N n 2 SUJ", "vio V v 0 ROOT"), {}, "ID FORM HEAD DEPREL MISC", {"deprel": "SUJ"}),
    ],
    ids=lambda value: value if value in ("pos", "morph", "ner", "dep") else "",
)
def test_without_trees_in_ud_it_is_conllu_plus_with_the_datasets_columns(
    tmp_path, task, content, options, columns, first
):
    data = made(task, write(tmp_path / "a.conll", content), tmp_path, language="de", **options)
    (file,) = exported(data, tmp_path)
    assert file.suffix == ".conllup" and file.read_text().startswith(f"# global.columns = {columns}\n")
    assert first.items() <= library.parse(file.read_text())[0][0].items()
    (again,) = records(made(task, file, tmp_path, "again", language="de", **options))
    assert {target.label for target in again.targets} == {target.label for target in records(data)[0].targets}


def test_english_morphology_is_in_feats_and_lost_attributes_are_counted(tmp_path, caplog):
    files = exported(made("morph", [{"text": "She saw them."}], tmp_path, feature="Case"), tmp_path)
    cases = [(word["feats"] or {}).get("Case") for word in library.parse(files[0].read_text())[0]]
    assert errors(files) == [] and cases == ["Nom", None, "Acc", None]
    exported(recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "letters").path, tmp_path)
    assert "attributes, which are left out" in caplog.text
