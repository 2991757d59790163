from collections import Counter

import pytest
from helpers import conllu, edges, records, write

import recast
from recast.annotation.sentence import Role
from recast.parsing.parser import load_parser
from recast.parsing.roles.sharing import with_implied


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The fence was painted by a child.", "painted ARG1 fence; painted ARG0 child"),
        ("The boy tried to open the door.", "open ARG0 boy; open ARG1 door"),
        ("She persuaded the guard to open the gate.", "open ARG0 guard"),
        ("The boy seems to like tea.", "like ARG0 boy"),
        ("I liked the song that you wrote.", "wrote ARG1 song; wrote ARG0 you; wrote R-ARG1 that"),
        ("The cook washed the pan and dried the plates.", "dried ARG0 cook"),
        ("The ice melted.", "melted ARG1 ice"),
        ("She gave the porter a coin.", "gave ARG2 porter; gave ARG1 coin"),
        ("He will not sing tomorrow.", "sing ARGM-MOD will; sing ARGM-NEG not; sing ARGM-TMP tomorrow"),
        ("They danced in the garden.", "danced ARGM-LOC garden"),
    ],
)
def test_roles_from_the_tree(text, expected):
    assert {tuple(role.split()) for role in expected.split("; ")} <= edges(recast.annotate("srl", text, roles="rules"))


def test_propbank_columns_win_over_the_rules(tmp_path):
    rows = zip(conllu("Tea NOUN NN 2 nsubj", "cools VERB VBZ 0 root").splitlines(), ["_\tARG3", "cool.01\tV"])
    source = write(tmp_path / "a.conllu", "".join(f"{tree}\t{roles}\n" for tree, roles in rows))
    assert edges(*records(recast.build("srl", source, tmp_path / "out").path)) == {("cools", "ARG3", "Tea")}


def test_roles_complete_the_graph():
    graph = edges(recast.annotate("semgraph", "The tall boy who tried to leave ran quickly."))
    assert {("boy", "concept-to-relation", "leave"), ("leave", "relation-to-concept", "boy")} <= graph
    assert {("tall", "modifier-to-concept", "boy"), ("ran", "relation-to-modifier", "quickly")} <= graph


def test_all_labels_occur_and_nearness_does_not_give_links_away(built):
    targets = [target for record in records(built("semgraph")) for target in record.targets]
    assert {target.label for target in targets} == set(recast.load_schema("semgraph").labels)
    counts = Counter((abs(t.span1[0] - t.span2[0]), t.label == "no-relation") for t in targets)
    unlinked_shares = [counts[d, True] / (counts[d, True] + counts[d, False]) for d in (1, 2, 3, 4)]
    assert max(unlinked_shares) - min(unlinked_shares) < 0.06


@pytest.mark.parametrize(
    ("text", "verbs"),
    [
        ("The agency works to prevent, detect, and eliminate fraud.", {"prevent", "detect", "eliminate"}),
        ("We must identify, assess and manage fraud.", {"identify", "assess", "manage"}),
        ("She smiled and denied fraud.", {"denied"}),
        ("He was arrested and admitted fraud.", {"admitted"}),
        ("They left early and reported fraud.", {"reported"}),
    ],
)
def test_coordinated_verbs_share_an_object_if_they_can_take_one(text, verbs):
    (sentence,) = load_parser().parse([text])
    fraud = sentence.tokens.index("fraud")
    last = Role(fraud - 1, fraud, "ARG1", "learned", (fraud, fraud + 1))
    assert {sentence[role.predicate].form for role in with_implied(sentence, [last])} == verbs


def test_a_relative_pronoun_brings_its_antecedent():
    (sentence,) = load_parser().parse(["I liked the old song that you wrote."])
    pronoun = Role(7, 5, "R-ARG1", "learned", (5, 6), "write.01", 0.9)
    noun = Role(7, 4, "ARG1", "antecedent", (2, 5), "write.01", 0.9)
    assert with_implied(sentence, [pronoun]) == [noun, pronoun]
    assert with_implied(sentence, [noun, pronoun]) == [noun, pronoun]


def test_the_graph_links_a_shared_object_to_each_verb():
    graph = edges(recast.annotate("semgraph", "The agency works to prevent, detect, and eliminate fraud."))
    assert {(verb, "relation-to-concept", "fraud") for verb in ("prevent", "detect", "eliminate")} <= graph
