"""The role labeller, the tree corrector and the gap finder, on plain text."""

import numpy as np
import pytest
from helpers import ROOT, cli, conllu, records, words, write, write_jsonl

import recast
from recast.annotation.sentence import Word
from recast.annotators.whgap.finder import shipped_finder
from recast.models.transformer import TransformerEncoder
from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.learned.corrector import _lemma
from recast.parsing.roles.labeller import Labeller
from recast.probes.cautions import made_labels
from recast.storage.weights import read_header

WEIGHTS = ROOT / "recast/parsing/weights"


def roles(text, **options):
    record = recast.annotate("srl", text, **options)
    return {(words(record, t.span1), t.label, words(record, t.info.get("span", t.span2))) for t in record.targets}


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("The old baker gave the boy a warm loaf.", ("gave", "ARG0", "The old baker")),
        ("The old baker gave the boy a warm loaf.", ("gave", "ARG2", "the boy")),
        ("Her decision to resign surprised us.", ("decision", "ARG0", "Her")),
        ("We are happy with the service.", ("happy", "ARG1", "We")),
        ("The cook washed the pan and dried the plates.", ("dried", "ARG1", "the plates")),
        ("The balloon climbed to 900 metres.", ("climbed", "ARG4", "to 900 metres")),
        ("Prices rose to 90 dollars.", ("rose", "ARG4", "to 90 dollars")),
        ("I read the letter that she wrote.", ("wrote", "ARG1", "the letter")),
    ],
)
def test_verbs_nouns_and_adjectives_get_whole_arguments(text, role):
    assert role in roles(text)


def test_a_role_has_its_roleset_and_a_confidence():
    infos = [target.info for target in recast.annotate("srl", "She bought a car.").targets]
    assert len(infos) == 2 and all(info["roleset"] == "buy.01" and 0.5 < info["confidence"] <= 1 for info in infos)


@pytest.mark.parametrize(
    ("text", "roleset"),
    [("She turned off the lamp.", "turn_off"), ("She turned the lamp off.", "turn_off"), ("He gave up.", "give_up")],
)
def test_a_phrasal_verb_gets_the_roleset_of_its_own_particle(text, roleset):
    assert {t.info["roleset"].partition(".")[0] for t in recast.annotate("srl", text).targets} == {roleset}


def test_a_role_is_named_for_a_reviewer():
    assert "ARG0: buyer" in cli("annotate", "srl", "She bought a car.", "--explain").stdout


@pytest.mark.parametrize("task", ["srl", "whgap"])
def test_accurate_encodes_each_text_once_and_names_its_encoder(task, tmp_path, monkeypatch):
    encoded = []
    encode = TransformerEncoder.encode

    def noting(encoder, texts, layers):
        encoded.extend(texts)
        return encode(encoder, texts, layers)

    monkeypatch.setattr(TransformerEncoder, "encode", noting)
    source = write(tmp_path / "a.txt", "I read the letter she wrote.\n")
    built = recast.build(task, source, tmp_path / "out", accurate=True, cache=False, split="none")
    (record,) = records(built.path)
    wanted = {"srl": ("wrote", "ARG1", "letter"), "whgap": ("letter", "gap-host", "wrote")}[task]
    assert wanted in {(words(record, t.span1), t.label, words(record, t.span2)) for t in record.targets}
    assert encoded == ["I read the letter she wrote ."]
    assert made_labels(recast.Dataset(built.path), "FacebookAI/roberta-base", None)


def test_accurate_gives_way_to_a_named_labeller():
    assert {predicate for predicate, _, _ in roles("Her decision surprised us.", accurate=True, roles="rules")} == {
        "surprised"
    }


@pytest.mark.parametrize("flags", [("--no-correct-trees",), ("--parser", "stanza")])
def test_accurate_is_refused_where_it_would_do_nothing(flags):
    assert "--accurate" in cli("annotate", "srl", "Dogs bark.", "--accurate", *flags, exit_code=2).stderr


def test_the_rules_stay_under_an_option():
    assert {predicate for predicate, _, _ in roles("Her decision surprised us.", roles="rules")} == {"surprised"}


def test_the_encoder_labeller_finds_roles_and_is_named_to_a_probe_of_its_encoder(tmp_path):
    found = roles("The old baker gave the boy a warm loaf.", roles="encoder")
    assert found == {("gave", "ARG0", "The old baker"), ("gave", "ARG2", "the boy"), ("gave", "ARG1", "a warm loaf")}
    source = write(tmp_path / "a.txt", "She bought a car.\n")
    for labeller, flatters in (("encoder", True), ("learned", False)):
        built = recast.build("srl", source, tmp_path / labeller, roles=labeller, split="none")
        assert made_labels(recast.Dataset(built.path), "FacebookAI/roberta-base", None) == flatters


def test_a_labeller_is_not_tied_to_a_folder(tmp_path):
    arguments = ("roles", "train", write(tmp_path / "a.jsonl", "{}"), "-o", tmp_path / "roles.npz")
    assert "a folder can change" in cli(*arguments, "--encoder", tmp_path, exit_code=2).stderr


def test_a_matrix_of_equal_weights_is_stored_as_it_is(tmp_path):
    network = Labeller.load(WEIGHTS / "roles.safetensors")
    next(network.layers.predicate.parameters()).data.zero_()
    network.save(tmp_path / "roles.npz")
    stored = Labeller.load(tmp_path / "roles.npz")
    assert all(weights.isfinite().all() for weights in stored.parameters())
    assert not next(stored.layers.predicate.parameters()).any()


@pytest.mark.parametrize("options", [(), ("--encoder", "sentence-transformers/all-MiniLM-L6-v2")])
def test_a_users_own_frames_train_a_labeller(tmp_path, options):
    nouns = ["cook", "nurse", "pilot", "clerk", "judge", "poet", "guard"]
    arguments = [{"label": "ARG3", "head": 1, "span": [0, 2]}, {"label": "ARG4", "head": 4, "span": [3, 5]}]
    frames = [{"predicate": 2, "roleset": "see.07", "arguments": arguments}]
    rows = [{"words": f"The {a} saw the {b}".split(), "frames": frames} for a in nouns for b in nouns]
    source = write_jsonl(tmp_path / "frames.jsonl", rows)
    cli("roles", "train", source, "-o", tmp_path / "roles.npz", "--epochs", 60, *options)
    found = roles("The baker saw the farmer", roles=tmp_path / "roles.npz")
    assert found == {("saw", "ARG3", "The baker"), ("saw", "ARG4", "the farmer")}


def test_frames_may_spell_labels_as_conll_does_and_give_spans_alone(tmp_path):
    arguments = [{"label": "A0", "span": [0, 2]}, {"label": "V", "head": 2}, {"label": "am-tmp", "head": 3}]
    frames = [{"predicate": 2, "roleset": "leave.01", "arguments": arguments}]
    rows = [{"words": ["The", f"cook{n}", "left", "today"], "frames": frames, "annotated": "verbs"} for n in range(30)]
    model = recast.train_role_model(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "model", epochs=60)
    found = {(label, phrase.split()[0]) for _, label, phrase in roles("The baker left today", roles=model)}
    assert {label for label, _ in found} == {"ARG0", "ARGM-TMP"} and ("ARG0", "The") in found
    arguments[0]["label"] = "Agent"
    with pytest.raises(recast.InputError, match=r"b\.jsonl:1: .*'Agent' is not one of PropBank's labels"):
        recast.train_role_model(write_jsonl(tmp_path / "b.jsonl", rows), tmp_path / "other")


def test_a_long_row_gets_the_same_spans_in_slices(monkeypatch):
    text = "The cook washed the pan that the boy had left in the sink, and dried the plates. " * 4
    whole = roles(text, cache=False)
    monkeypatch.setattr("recast.parsing.roles.labeller._SPAN_CELLS", 200)
    assert roles(text, cache=False) == whole and len(whole) > 4


def test_the_shipped_weights_are_small_and_no_pickles():
    files = [WEIGHTS / "words.npz", *(ROOT / "recast").rglob("*.safetensors")]
    assert sum(file.stat().st_size for file in files) < 25_000_000
    assert all(array.size for array in np.load(files[0], allow_pickle=False).values())
    assert all(map(read_header, files[1:]))
    assert [file.name for file in files if file.name not in (WEIGHTS / "README.md").read_text(encoding="utf-8")] == []


@pytest.mark.parametrize(
    ("text", "gaps"),
    [
        ("Which book did she borrow?", {("book", "borrow")}),
        ("What are the men who mend roofs called?", {("What", "called"), ("men", "mend")}),
        ("What is the bridge that joins the two islands made of?", {("What", "of"), ("bridge", "joins")}),
        ("I met the man who fixed the roof.", {("man", "fixed")}),
        ("I read the letter she wrote.", {("letter", "wrote")}),
        ("He ate what she cooked.", {("what", "cooked")}),
        ("This is the town that we talked about.", {("town", "about")}),
        ("I saw the car that she said he bought.", {("car", "bought")}),
        ("Everyone I know laughed.", {("Everyone", "know")}),
        ("She remembers the parties she used to throw.", {("parties", "throw")}),
        ("She gave him a book to read.", {("book", "read")}),
        ("I met the woman who wrote the book and directed the film.", {("woman", "wrote")}),
    ],
)
def test_gaps_in_plain_text(text, gaps):
    record = recast.annotate("whgap", text)
    hosts = [target for target in record.targets if target.label == "gap-host"]
    assert {(record.tokens[target.info["filler"]], words(record, target.span2)) for target in hosts} >= gaps


def test_the_gap_of_a_small_clause_is_its_adjectives():
    rows = ["tasks NOUN NNS 0 root", "that PRON WDT 4 obj", "they PRON PRP 4 nsubj", "find VERB VBP 1 acl:relcl"]
    (gap,) = shipped_finder().predict(sentence_from_conllu(conllu(*rows, "hard ADJ JJ 4 xcomp")))
    assert (gap.filler.form, [host.form for host in gap.hosts]) == ("tasks", ["hard"])


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        ("We need someone to go.", "subject"),
        ("There is nothing to be done.", "subject"),
        ("They gave me something to eat.", "object"),
    ],
)
def test_an_infinitive_misses_its_subject_if_it_has_no_room_for_an_object(text, slot):
    hosts = [target for target in recast.annotate("whgap", text).targets if target.label == "gap-host"]
    assert [host.info["slot"] for host in hosts] == [slot]


@pytest.mark.parametrize(
    ("form", "lemma"),
    [("staring", "stare"), ("starring", "star"), ("cared", "care"), ("opened", "open"), ("fixed", "fix")],
)
def test_a_word_that_becomes_a_verb_gets_the_verbs_lemma(form, lemma):
    assert _lemma(Word(0, form, form, "ADJ", "JJ", -1, "root"), "VERB") == lemma


def test_plain_text_gives_no_paths_and_says_so(tmp_path):
    source = write(tmp_path / "a.txt", "Who did she call?\nShe called.\n")
    assert "path records need bracketed trees" in cli("build", "whgap", source, "-o", tmp_path / "out").stderr
    assert len(records(tmp_path / "out")) == 1 and recast.validate(tmp_path / "out").ok
