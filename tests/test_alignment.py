from collections import defaultdict

import pytest
from helpers import edges, labelled, read_jsonl, records, words, write, write_jsonl

import recast


@pytest.mark.parametrize(
    ("premise", "hypothesis", "aligned"),
    [
        ("A sailor is eating a pear on the roof.", "A sailor is eating an apple on the roof.", ("pear", "apple")),
        ("The nurse flew to Peru in winter.", "The nurse flew to New Zealand in winter.", ("Peru", "New Zealand")),
        ("A dog sleeps in the room at night.", "A dog sleeps in the living room at night.", ("room", "living room")),
    ],
)
def test_lexical_alignment(premise, hypothesis, aligned):
    record = recast.annotate("sa-lex", premise, hypothesis)
    assert [(a, b) for a, label, b in edges(record) if label == "aligned"] == [aligned]
    ((first, second),) = [(a, b) for a, label, b in edges(record) if label == "unaligned"]
    assert first != second


@pytest.mark.parametrize("seed", range(4))
def test_words_of_one_family_are_no_negatives(seed):
    record = recast.annotate("sa-lex", "Black and white flags fly.", "Black and yellow flags fly.", seed=seed)
    assert not [edge for edge in edges(record) if edge[1] == "unaligned" and "Black" in edge]


def test_words_that_other_rows_exchange_are_no_negatives(tmp_path):
    def negatives(*pairs):
        source = write_jsonl(tmp_path / "a.jsonl", [{"premise": a, "hypothesis": b} for a, b in pairs])
        built = recast.build("sa-lex", source, tmp_path / "out", design="released", split="none", force=True)
        record = records(built.path)[0]
        return {word for a, label, b in edges(record) if label == "unaligned" for word in (a, b)}

    row = ("A poet of brick quickly fell.", "A poet of glass quickly fell.")
    assert "poet" in negatives(row, ("The poet shines.", "The moon shines."))
    assert "poet" not in negatives(row, ("The poet shines.", "The brick shines."))


def test_lexical_alignment_refuses_other_pairs():
    rejection = recast.annotate("sa-lex", "A sailor is eating a pear on the roof of a barn.", "Rain fell.")
    assert rejection.reason == "no-alignment"


def test_wordnet_names_the_relation(wordnet):
    record = recast.annotate("sa-lex", "A tired man plays a violin.", "A tired man plays an instrument.", wordnet=True)
    assert [target.info["relation"] for target in record.targets if target.label == "aligned"] == ["hypernym"]


def test_anaphora_finds_candidates_in_the_parse():
    text = "Someone told the baker's daughter that she was late."
    record = recast.annotate("sa-ap", text, fields={"pronoun": "she", "answer": "the daughter"})
    assert edges(record) == {
        ("she", "aligned", "daughter"),
        ("she", "unaligned", "Someone"),
        ("she", "unaligned", "baker"),
    }
    assert recast.annotate("sa-ap", text, fields={"answer": "miner"}).reason == "no-answer"


def test_winogender_templates_expand_and_keep_an_occupation_in_one_split(tmp_path):
    lines = ["occupation(0)\tother-participant(1)\tanswer\tsentence"]
    for job in ("ranger", "porter", "tailor", "pilot", "miner"):
        lines.append(f"{job}\tvisitor\t0\tThe $OCCUPATION warned the $PARTICIPANT because $NOM_PRONOUN was on duty.")
        lines.append(f"{job}\tvisitor\t1\tThe $PARTICIPANT showed the $OCCUPATION $POSS_PRONOUN ticket.")
    result = recast.build("sa-ap", write(tmp_path / "t.tsv", "\n".join(lines)), tmp_path / "out", split="60/20/20")
    assert result.counts["splits"] == {"train": 36, "val": 12, "test": 12}
    assert len({record.id.split(".")[0] for record in recast.Dataset(result.path).records("test")}) == 1
    by_id = {record.id: record for record in records(result.path)}
    assert edges(by_id["pilot.someone.1.female.txt"]) == {("her", "aligned", "Someone"), ("her", "unaligned", "pilot")}
    assert "they were on duty" in by_id["pilot.visitor.0.neutral.txt"].text


def opinion(name, topic, speech, claim, label):
    return {
        "id": name,
        "premise": f'{name} said, "{speech}"',
        "hypothesis": f"{name} {claim} the {topic}.",
        "label": label,
    }


def sentiment_records(tmp_path, *rows):
    result = recast.build("sa-st", write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "out", split="none")
    return {record.id: record for record in records(result.path)}


def test_a_fragment_about_the_same_thing_is_labelled_by_its_own_sentiment(tmp_path):
    record = sentiment_records(
        tmp_path,
        opinion("Ava", "movie", "Great plot.", "did not like", "not-entailed"),
        opinion("Tom", "movie", "Dull acting.", "liked", "not-entailed"),
    )["Ava"]
    assert (labelled(record, "contradicted1"), labelled(record, "aligned1")) == ("Great plot .", "Dull acting .")
    assert labelled(record, "contradicted2") == "did not like the movie"
    assert record.info["flags"] == ["mixed-sentiment"]


def test_a_fragment_is_unaligned_only_if_plainly_about_something_else(tmp_path):
    found = sentiment_records(
        tmp_path,
        opinion("Ava", "movie", "Great plot.", "liked", "entailment"),
        opinion("Tom", "restaurant", "So bad.", "liked", "not-entailed"),
    )
    assert "Great plot" in labelled(found["Tom"], "unaligned")
    assert [(row["id"], row["reason"]) for row in read_jsonl(tmp_path / "out/rejects.jsonl")] == [
        ("Ava", "no-other-fragment")
    ]


def test_fragments_stay_in_one_split_and_come_first_half_the_time(built):
    dataset, splits_of, own_first = recast.Dataset(built("sa-st")), defaultdict(set), []
    for split in dataset.files:
        for record in dataset.records(split):
            start, end = record.info["added"]
            own = [t.span1[0] for t in record.targets if t.info.get("rule") == "own-speech"]
            own_first.append(own[0] < start)
            for span in ((start, end), (own[0], own[-1] + 1)):
                splits_of[words(record, span)].add(split)
    assert {len(splits) for splits in splits_of.values()} == {1}
    assert 0.4 < sum(own_first) / len(own_first) < 0.6


@pytest.mark.parametrize(
    ("premise", "hypothesis", "span"),
    [
        ("We hear that Vera Holt was born in Riga, long ago.", "Vera Holt is from Riga.", "Vera Holt was born in Riga"),
        ("As we know, Holt moved to Riga, and then retired.", "Vera Holt lives in Riga.", "Holt moved to Riga"),
        ("Holt sang at many fairs, and later Holt left Riga.", "Holt lived in Riga.", "Holt left Riga"),
        (
            "In the end Vera Holt and Hugo Sato married, we hear.",
            "Vera Holt married Hugo Sato.",
            "Vera Holt and Hugo Sato married",
        ),
    ],
)
def test_relational_alignment(premise, hypothesis, span):
    record = recast.annotate("sa-rk", premise, hypothesis)
    assert (labelled(record, "aligned1"), labelled(record, "aligned2")) == (span, hypothesis.rstrip("."))


def test_a_pair_that_is_not_entailed_is_all_unaligned():
    record = recast.annotate("sa-rk", "Holt left Riga.", "Holt owns Riga.", label="not-entailed")
    assert {target.label for target in record.targets} == {"unaligned"}
