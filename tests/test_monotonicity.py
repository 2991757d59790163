import pytest
from helpers import cli, records, write

import recast

MARKS = {"↑": "monotone", "↓": "antitone", "=": "none"}


def marks_match(marked, **options):
    """Only the words that carry an arrow are compared."""
    pieces = marked.split()
    record = recast.annotate("monotonicity", " ".join(p.rstrip("↑↓=") for p in pieces), pretokenized=True, **options)
    arrow_of = {label: arrow for arrow, label in MARKS.items()}
    ours = [p[:-1] + arrow_of[t.label] if p[-1] in MARKS else p for p, t in zip(pieces, record.targets)]
    assert " ".join(ours) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "Every↑ farmer↓ sold↑ a goat↑ .",
        "No↑ farmer↓ sold↓ a goat↓ .",
        "Some farmers↑ sold↑ goats↑ .",
        "They testify before congressional↑ panels↑ .",
        "She stood before a crowd↑ .",
        "She left before a storm↓ .",
        "Not really↓ , that 's a lie↑ .",
        "Not surprisingly↓ , she bought↑ a hat↑ .",
        "I do n't know↓ , she bought↑ a hat↑ .",
        "She did not buy↓ a hat because she lost↑ a purse↑ .",
        "She did not buy↓ a hat due to a storm↑ .",
        "She did not sleep↓ until a guest↑ arrived↑ .",
        "Thousands of volunteers↑ plant↑ trees .",
        "Most farmers= sold↑ goats .",
        "Few farmers↓ sold↓ goats .",
        "A few farmers↑ sold↑ goats .",
        "Both farmers= laughed↑ .",
        "Neither farmer↓ laughed↓ .",
        "The farmer= laughed↑ .",
        "Not every farmer↑ laughed↓ .",
        "At least three↓ farmers↑ laughed↑ .",
        "At most three↑ farmers↓ laughed↓ .",
        "Exactly three= farmers= laughed= .",
        "More than three↓ farmers↑ laughed↑ .",
        "Fewer than three↑ farmers↓ laughed↓ .",
        "Three= farmers↑ laughed↑ .",
        "Farmers↓ need↑ rain↑ .",
        "Nobody bought↓ a hat↓ .",
        "She did n't buy↓ a hat↓ .",
        "She never wore↓ a hat↓ .",
        "She left↑ without a hat↓ .",
        "She did not leave↓ without a hat↑ .",
        "She bought neither tea↓ nor coffee↓ .",
        "Only farmers↑ bought↓ hats↓ .",
        "She rarely drinks↓ tea↓ .",
        "If a guest↓ arrives↓ , she makes↑ tea↑ .",
        "She makes↑ tea whenever a guest↓ arrives↓ .",
        "She will leave↑ unless a guest↑ arrives↑ .",
        "Every farmer↓ who owns↑ no goat↑ left↑ .",
        "Every guest↓ except children= will pay= .",
        "She is taller↑ than a child↓ .",
        "She left↑ before a guest↓ arrived↓ .",
        "She refused↑ to buy↓ a hat↓ .",
        "She did not refuse↓ to buy↑ a hat↑ .",
        "It is impossible↑ to find↓ a taxi↓ .",
        "No guest sang↓ or danced↓ .",
        "No guest sang↓ , but a waiter↑ danced↑ .",
        "Any child↓ can swim↑ .",
        "She did not meet any child↓ .",
        # A bare plural is generic in a rule, and not in news of particular things.
        "Farmers↓ need↑ rain .",
        "Drivers↓ must stop↑ at a crossing .",
        "Farmers↑ still need↑ rain .",
        "Farmers↑ expect a poor harvest this year .",
        "Officials↑ say that a bridge is unsafe .",
        "Certain farmers↑ keep goats .",
        "Prices fall as traders↑ sell their stock .",
        # So is "a", with a relative clause in the simple present.
        "A↑ farmer↓ who keeps↓ goats↓ needs↑ a fence .",
        "A farmer↑ who kept goats↑ needed a fence .",
        # Fillers and other asides are outside every operator.
        "i do n't want↓ uh↑ a goat↓",
        "we never bought↓ , you↑ know↑ , a tractor↓ .",
        "She did not meet↓ Ann , who keeps↑ goats↑ .",
        "We climbed the peak= of a mountain= , where eagles↑ nested↑ .",
        # A restrictor runs to the end of its own phrase, and no further.
        "They work at all levels↓ of a firm↓ .",
        "She sold one of the most expensive= goats= of= Wales= .",
        "This river is the longest= in Wales= .",
        "She sold the goat= and her tractor↑ .",
        # A numeral that names something counts nothing.
        "She sold three= goats in 1993↑ .",
        "She read Chapter 4↑ at 8:42↑ .",
        "She kept↑ goats↑ between 1990↑ and 1995↑ .",
        "She sold a goat to the farmer= and to neighbours↑ .",
        "We study how children↑ learn .",
        "She did not look↓ as though a goat↓ had bitten her .",
        "She sold a goat when passing↑ a market↑ .",
    ],
)
def test_constructions(marked):
    marks_match(marked)


def test_a_lost_main_verb_is_repaired_and_a_fragment_is_flagged():
    marks_match("Every poet↓ likes↑ four cats↑")
    assert "parse-no-verbal-root" in recast.annotate("monotonicity", "No hats on the shelf").info["flags"]


def test_users_extend_the_operator_table(tmp_path):
    table = write(tmp_path / "own.toml", 'operators = [{ kind = "predicate", words = ["ignore"], scope = "down" }]')
    marks_match("She ignored a warning↑ .")
    marks_match("She ignored a warning↓ .", operators=table)
    with pytest.raises(recast.InputError, match=r"own\.toml: operators\.0\.scope"):
        marks_match("She ignored it", operators=write(table, table.read_text().replace("down", "sideways")))


@pytest.mark.parametrize(
    ("kind", "phrase", "marked"),
    [
        ("predicate", "rule out", "The king rules a small↑ country↑ ."),
        ("predicate", "rule out", "The doctor ruled out a fracture↓ ."),
        ("predicate", "rule out", "The doctor ruled a fracture↓ out ."),
        ("predicate", "object to", "She objected to a plan↓ ."),
        ("predicate", "ignored", "She ignored a warning↓ ."),
        ("predicate", "Ruled out", "The doctor ruled out a fracture↓ ."),
        ("determiner", "zero", "Zero dogs barked↓ ."),
        ("negation", "won't", "She wo↑ n't sing↓ ."),
    ],
)
def test_an_operator_fires_on_its_whole_phrase_and_no_other(tmp_path, kind, phrase, marked):
    entry = f'operators = [{{ kind = "{kind}", words = ["{phrase}"], scope = "down" }}]'
    marks_match(marked, operators=write(tmp_path / "own.toml", entry))


def test_what_could_do_nothing_in_an_operator_file_is_said(tmp_path, caplog):
    entry = 'operators = [{ kind = "predicate", words = ["shun"], scope = "down", %s }]'
    with pytest.raises(recast.InputError, match=r"'dobj' is neither a relation .* \(did you mean 'obj'"):
        marks_match("She left", operators=write(tmp_path / "a.toml", entry % 'complements = ["dobj"]'))
    marks_match("She left↑", operators=write(tmp_path / "b.toml", entry % 'restrictor = "down"'))
    assert "b.toml: restrictor does nothing for the predicate 'shun'" in caplog.text


def test_explain_shows_the_chain_of_operators():
    output = cli("annotate", "monotonicity", "No farmer refused to sell a goat.", "--explain").stdout
    assert "goat↑" in output and "no (scope) ↓ > refused (complement) ↓" in output


def test_the_pairs_label_is_checked_and_changes_no_mark():
    agreeing, other = (
        recast.annotate("monotonicity", "No farmer laughed.", "No old farmer laughed.", label=label)
        for label in ("entailment", "neutral")
    )
    assert (agreeing.info["label_check"], other.info["flags"]) == ("agrees", ["label-disagrees"])
    assert agreeing.targets == other.targets


def test_a_hypernym_tests_the_mark_with_wordnet(wordnet):
    pair = ("Every poodle barked.", "Every dog barked.")
    assert "label_check" not in recast.annotate("monotonicity", *pair, label="entailment").info
    assert recast.annotate("monotonicity", *pair, label="entailment", wordnet=True).info["label_check"] == "disagrees"


def test_marks_agree_with_the_logic_of_the_fixture(built):
    checks = [record.info.get("label_check") for record in records(built("monotonicity"))]
    assert checks.count("agrees") > 0.9 * len(checks)
