"""Plain text in other languages than English."""

import json
from itertools import product

import pytest
import spacy
from helpers import cli, edges, labelled, records, write
from spacy.tokens import Doc
from staging import check_stage
from teaching import teach

import recast
from recast.parsing import OTHER_TREES
from recast.parsing.parser import load_parser
from recast.parsing.stanza_parser import sentence_from_stanza

GERMAN = ["Die Kinder spielen mit dem Hund in Berlin.", "Der Mann gibt der Frau ein Buch."]
ITALIAN = ["Il cane mangia una mela.", "I bambini mangiano le mele.", "La donna legge un libro a Roma."]
SCHEMA = 'name = "marks"\nkind = "vertex"\nlabels = ["mark"]\n'
RULE = '[[rules]]\nmatch = "pattern {{ {} }}"\ntargets = [{{ span1 = {}, label = "mark" }}]\n'


def built(tmp_path, task, texts, **options):
    rows = [{"text": text} for text in texts]
    return recast.build(task, rows, tmp_path / "out", split="none", force=True, **options)


def pattern_task(tmp_path, request, span='"X"'):
    return write(tmp_path / "marks.toml", SCHEMA + RULE.format(request, span))


def test_german_tags_features_and_names(tmp_path):
    result = built(tmp_path, "pos", GERMAN, language="German")
    first, _ = records(result.path)
    assert labelled(first, "NOUN") == "Kinder Hund" and "flags" not in first.info
    assert (result.manifest["parser"]["name"], result.manifest["languages"]) == ("de_core_news_md", ["de"])
    assert labelled(recast.annotate("morph", GERMAN[1], language="de", feature="Case"), "Dat") == "der Frau"
    assert labelled(records(built(tmp_path, "ner", GERMAN, language="de").path)[0], "LOC") == "Berlin"
    assert labelled(recast.annotate("pos", spacy.blank("de")(GERMAN[0])), "NOUN") == "Kinder Hund"
    assert "NOUN" in cli("annotate", "pos", GERMAN[0], "--language", "de").output


def test_german_patterns_work_as_long_as_they_read_no_relation(tmp_path):
    rows = [{"text": text} for text in GERMAN]
    found = recast.search("pattern { X [upos=NOUN, Case=Dat] }", rows, language="de", by="X.lemma")
    assert found.groups == {("frau",): 1, ("hund",): 1}
    task = pattern_task(tmp_path, "P [upos=ADP]; P < X")
    assert [labelled(record, "mark") for record in records(built(tmp_path, task, GERMAN, language="de").path)] == [
        "dem Berlin"
    ]
    refusal = r"the relations of de_core_news_md \(ac, .*\) are not those of Universal Dependencies"
    for request in ("V -> X", "V ->> X", "X [deprel=sb]", "X [] } without { X -[det]-> *"):
        with pytest.raises(recast.InputError, match=refusal):
            recast.search(f"pattern {{ {request} }}", rows, language="de")
    for task in ("dep", "agreement", pattern_task(tmp_path, "X [upos=NOUN]", '{ subtree = "X" }')):
        with pytest.raises(recast.InputError, match=refusal):
            built(tmp_path, task, GERMAN, language="de")


def test_italian_trees_are_kept_as_they_are(tmp_path):
    first = records(built(tmp_path, "dep", ITALIAN, language="it").path)[0]
    assert {("cane", "nsubj", "mangia"), ("mela", "obj", "mangia"), ("Il", "det", "cane")} <= set(edges(first))
    found = recast.search("pattern { V -[obj]-> O }", [{"text": text} for text in ITALIAN], language="it", by="O.lemma")
    assert found.groups == {("mela",): 2, ("libro",): 1}
    parsed = [sentence for name in ("it_core_news_md", "tokens:it") for sentence in load_parser(name).parse(ITALIAN)]
    check_stage(OTHER_TREES, [sentence.dumps() for sentence in parsed])


def test_minimal_pairs_from_italian_text(tmp_path):
    folder = built(tmp_path, "agreement", ITALIAN, language="it", pairs=True).path
    made = [json.loads(line) for line in (folder / "pairs/all.jsonl").read_text().splitlines()]
    assert {(pair["sentence_good"], pair["sentence_bad"]) for pair in made} == {
        ("Il cane mangia una mela.", "Il cane mangiano una mela."),
        ("I bambini mangiano le mele.", "I bambini mangia le mele."),
    }


def test_a_ban_on_commercial_use_reaches_the_card(tmp_path, caplog):
    folder = built(tmp_path, "pos", ITALIAN, language="it").path
    recast.export(folder, tmp_path / "hub", to="hf", release={"licence": "CC BY 4.0"})
    card = (tmp_path / "hub/README.md").read_text().replace("\\", "")
    assert "it_core_news_md. Its licence is CC BY-NC-SA 3.0, which forbids commercial use." in card
    assert "may conflict with that of the parser it_core_news_md" in caplog.text


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("de", "Er kommt z.B. heute, oder?", "Er kommt z.B. heute , oder ?"),
        ("es", "Vive en EE. UU. ahora.", "Vive en EE. UU. ahora ."),
        ("ko", "개가 짖는다.", "개가 짖는다 ."),
        ("zh", "狗叫。", "狗 叫 。"),
        ("sw", "Mbwa anabweka, sawa?", "Mbwa anabweka , sawa ?"),  # spaCy has no rules of its own for Swahili.
    ],
)
def test_a_bare_schema_needs_no_model(tmp_path, monkeypatch, language, text, tokens):
    monkeypatch.setenv("RECAST_CACHE", str(tmp_path / "cache"))
    dataset = recast.Dataset(built(tmp_path, write(tmp_path / "marks.toml", SCHEMA), [text], language=language).path)
    (stored,) = dataset.stored()
    assert stored.automatic.text == tokens and not stored.automatic.flags
    task = pattern_task(tmp_path, f'X [form=\\"{tokens.split()[1]}\\"]')
    assert labelled(recast.annotate(task, text, language=language), "mark") == tokens.split()[1]
    assert not (tmp_path / "cache/models").exists()


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("pos", {"language": "sw"}, r"only tokens for Swahili \(sw\).*pipelines for en, ca, da"),
        ("srl", {"language": "de"}, "rests on rules for English"),
        ("pos", {"parser": "de_core_news_md"}, "pass --language de"),
        ("pos", {"parser": "en_core_web_md", "language": "de"}, r"is in German .* is a parser for English"),
        ("pos", {"language": "de", "accurate": True}, "--accurate corrects the trees of spaCy's English"),
        ("pos", {"parser": "tokens"}, "gives only tokens"),
    ],
)
def test_refusals(tmp_path, task, options, message):
    with pytest.raises(recast.InputError, match=message):
        built(tmp_path, task, GERMAN, **options)
    with pytest.raises(recast.InputError, match=message):
        recast.annotate(task, GERMAN[0], **options)


def test_stanza_takes_the_language_and_keeps_a_contraction_whole(monkeypatch):
    from stanza import Document

    words = [
        {"id": (1, 2), "text": "Im"},
        {"id": 1, "text": "In", "upos": "ADP", "head": 3, "deprel": "case"},
        {"id": 2, "text": "dem", "upos": "DET", "head": 3, "deprel": "det"},
        {"id": 3, "text": "Haus", "upos": "NOUN", "feats": "Case=Dat|Number=Sing", "head": 0, "deprel": "root"},
    ]
    sentence = sentence_from_stanza(Document([words]), "de")
    assert (sentence.tokens, sentence.syntactic.tokens) == (["Im", "Haus"], ["In", "dem", "Haus"])

    class Pipeline:  # Stanza's models are too large for a test.
        def __init__(self, _processors, _pretokenized, language):
            assert language == "de"

        def bulk_process(self, texts):
            return [Document([words]) for _ in texts]

    monkeypatch.setattr("recast.parsing.stanza_parser.load_stanza", Pipeline)
    assert (
        labelled(recast.annotate("morph", "Im Haus", parser="stanza", language="de", feature="Case"), "Dat") == "Haus"
    )


def test_a_doc_keeps_its_tokens(caplog):
    words = ["Well-fed", "dogs", "don't", "bark", "."]
    doc = Doc(spacy.blank("en").vocab, words=words, spaces=[True, True, True, False, False])
    assert recast.annotate("pos", doc).tokens == words != recast.annotate("pos", doc.text).tokens
    assert recast.annotate("pos", doc[1:4], doc[:2]).tokens == [*words[1:4], *words[:2]] and not caplog.text
    assert recast.annotate("pos", spacy.blank("en")("Dogs  bark")).tokens == ["Dogs", "bark"]
    assert "spans differ from the Doc's" in caplog.text
    with pytest.raises(recast.InputError, match="both"):
        recast.annotate("pos", doc, "Dogs bark.")


def test_german_labelled_by_hand_teaches_the_multilingual_learner(tmp_path):
    def texts(subjects, places):
        """The place comes first or last, so that only its words tell where it is."""
        cases = enumerate(product(subjects, places))
        return [
            f"{place.title()[0]}{place[1:]} schläft {who}." if n % 2 else f"Heute wartet {who} {place}."
            for n, (who, place) in cases
        ]

    def places(words):
        starts = (n for n, word in enumerate(words) if word.lower() in ("auf", "unter", "neben", "hinter", "vor"))
        return [{"span1": [start, start + 3], "label": "mark"} for start in starts]

    subjects = ["der Hund", "die alte Katze", "ein Kind", "Anna", "mein Vater", "eine junge Frau"]
    seen = texts(subjects, ["auf dem Sofa", "unter der Brücke", "neben dem Haus", "auf der Wiese", "neben einem Baum"])
    unseen = texts(
        ["der Lehrer", "Peter", "seine kleine Schwester"], ["hinter der Kirche", "vor dem Bahnhof", "vor einer Tür"]
    )
    data = built(tmp_path, write(tmp_path / "marks.toml", SCHEMA), seen, language="de").path
    teach(data, places, len(seen))
    learned = recast.learn(data, tmp_path / "marks.safetensors")
    result = built(tmp_path / "new", learned.path, unseen, language="de")
    assert "FacebookAI/xlm-roberta-base" in result.manifest["annotator"]["models"]
    right = [
        [target.to_json()["span1"] for target in one.targets] == [places(one.tokens)[0]["span1"]]
        for one in records(result.path)
    ]
    assert sum(right) >= 7 and len(right) == 9
