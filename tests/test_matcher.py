"""The matcher finds just what trying every assignment of words finds, and refuses what it cannot do."""

import itertools
import pickle
import random
import re
from collections import Counter

import pytest

import recast
from recast.annotation.sentence import Sentence, Word
from recast.patterns import Graph, Pattern

ANCHOR = -1
LABELS = ["nsubj", "nsubj:pass", "obj"]
# Each piece of a request beside its meaning, which is written here without any of the matcher's code.
NODES = {
    "[]": lambda f: True,
    "[upos=VERB]": lambda f: f.get("upos") == "VERB",
    "[upos=NOUN|VERB, Number]": lambda f: "upos" in f and "Number" in f,
    "[Number<>Sing]": lambda f: f.get("Number", "Sing") != "Sing",
    "[!Number]": lambda f: "Number" not in f,
    '[form=re"a.*"]': lambda f: f["form"].startswith("a"),
    "[form=/B/i]|[Number=Plur]": lambda f: f["form"] == "b" or f.get("Number") == "Plur",
}
ARROWS = {
    "->": lambda label: not label.startswith("E:"),
    "-[nsubj]->": lambda label: label == "nsubj",
    "-[obj|root]->": lambda label: label in ("obj", "root"),
    "-[^obj]->": lambda label: label != "obj" and not label.startswith("E:"),
    "-[1=nsubj]->": lambda label: label.startswith("nsubj"),
    "-[1=nsubj, !2]->": lambda label: label == "nsubj",
    "-[obj|E:obj|E:nsubj]->": lambda label: label in ("obj", "E:obj", "E:nsubj"),
    "-[enhanced=yes]->": lambda label: label.startswith("E:"),
}
CONSTRAINTS = {
    "{0} < {1}": lambda tree, a, b: a + 1 == b,
    "{0} >> {1}": lambda tree, a, b: a > b,
    "{0} ->> {1}": lambda tree, a, b: a in tree.ancestors(b),
    "length({0},{1}) >= 2": lambda tree, a, b: abs(a - b) >= 2,
    "delta({0},{1}) = -1": lambda tree, a, b: b - a == -1,
    "{0}.form = {1}.form": lambda tree, a, b: tree.features[a]["form"] == tree.features[b]["form"],
    "{0}.Number <> {1}.Number": lambda tree, a, b: {tree.features[n].get("Number") for n in (a, b)} == {"Sing", "Plur"},
    "{0} -[obj]-> *": lambda tree, a, b: any(edge[:2] == (a, "obj") for edge in tree.edges),
    "* -[1=nsubj]-> {1}": lambda tree, a, b: any(d == b and label[0] == "n" for _, label, d in tree.edges),
}


class Tree:
    def __init__(self, words):
        self.words = words
        self.features = {w.index: {"form": w.form, "upos": w.upos, **w.feats} for w in words} | {
            ANCHOR: {"form": "__0__"}
        }
        self.edges = {(w.head, w.deprel, w.index) for w in words}
        self.edges |= {(head, f"E:{label}", w.index) for w in words for head, label in w.enhanced}

    def ancestors(self, index):
        return [] if index == ANCHOR else [self.words[index].head, *self.ancestors(self.words[index].head)]


def random_tree(rng):
    size = rng.randint(1, 6)
    order, words = rng.sample(range(size), size), {}
    for count, index in enumerate(order):
        head, label = (rng.choice(order[:count]), rng.choice(LABELS)) if count else (ANCHOR, "root")
        form, upos = rng.choice(["a", "ab", "b"]), rng.choice(["NOUN", "VERB"])
        feats = rng.choice([{}, {"Number": "Sing"}, {"Number": "Plur"}])
        enhanced = [(rng.choice(order), rng.choice(LABELS)) for _ in range(rng.randint(0, 2))]
        words[index] = Word(index, form, form, upos, "", head, label, feats, enhanced=enhanced)
    return Tree([words[index] for index in sorted(words)])


def random_block(rng, new_names, old_names=()):
    names = rng.sample(new_names, rng.randint(0 if old_names else 1, len(new_names)))
    known = [*old_names, *names]

    def two():
        return rng.sample(known, 2) if len(known) > 1 and rng.random() < 0.9 else rng.choices(known, k=2)

    nodes = [(name, rng.choice(["[]"] * 6 + list(NODES))) for name in names + rng.sample(known, rng.randint(0, 1))]
    edges = [
        (a, rng.choice(list(ARROWS)), b) for a, b in (two() for _ in range(rng.randint(0, min(3, len(known) - 1))))
    ]
    constraints = [(rng.choice(list(CONSTRAINTS)), *two()) for _ in range(rng.randint(0, 1))]
    clauses = [" ".join(clause) for clause in nodes + edges] + [form.format(a, b) for form, a, b in constraints]
    return names, nodes, edges, constraints, "; ".join(rng.sample(clauses, len(clauses)))


def brute_force(tree, block, bound):
    """An assignment comes once for each way to choose its edges."""
    names, nodes, edges, constraints, _ = block
    for places in itertools.product(tree.features, repeat=len(names)):
        at = bound | dict(zip(names, places))
        distinct = [place for name, place in at.items() if not name.endswith("$")]
        if len(set(distinct)) < len(distinct) or not all(NODES[node](tree.features[at[n]]) for n, node in nodes):
            continue
        if all(CONSTRAINTS[form](tree, at[a], at[b]) for form, a, b in constraints):
            choices = [
                [e for e in tree.edges if e[::2] == (at[h], at[d]) and ARROWS[arrow](e[1])] for h, arrow, d in edges
            ]
            yield from (at for _ in itertools.product(*choices))


def test_the_matcher_agrees_with_brute_force_on_random_trees():
    rng, with_matches = random.Random(0), 0
    for _ in range(1000):
        pattern = random_block(rng, ["A", "B", "C$"])
        kinds = rng.choices(["with", "without"], k=rng.randint(0, 2))
        filters = [(kind, random_block(rng, ["X", "Y$"], pattern[0])) for kind in kinds]
        request = " ".join(f"{keyword} {{ {block[-1]} }}" for keyword, block in [("pattern", pattern), *filters])
        matcher = Pattern(request)
        for tree in (random_tree(rng) for _ in range(4)):
            expected = Counter(
                tuple(at[name] for name in pattern[0])
                for at in brute_force(tree, pattern, {})
                if all(any(brute_force(tree, block, at)) == (kind == "with") for kind, block in filters)
            )
            found = Counter(tuple(m[name].index for name in pattern[0]) for m in matcher.matches(Sentence(tree.words)))
            assert found == expected, (request, tree.edges)
            with_matches += bool(expected)
    assert with_matches > 800


def sentence(*rows):
    return Sentence([Word(n, form, form, "X", "", head, label) for n, (form, head, label) in enumerate(rows)])


CROSSING = sentence(("a", 2, "x"), ("b", 3, "y"), ("c", -1, "root"), ("d", 2, "comp:obj@lvc"), ("a|b", 3, "x"))


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("e: H -> A; f: G -> B; e >< f; A << B; G [upos]", ["a b"]),
        ("e: H$ -[y]-> A; f: G -> B; f << e", ["b d"]),
        ("e: H -[x]-> A; f: G -[x]-> B; e <> f; A.__id__ < B.__id__", ["a a|b"]),
        ("e: H -[y]-> A; B []; B << e", ["b c"]),
        ("e: H -> A; f: G -> B; e.label = f.label; A << B", ["a a|b"]),
        ("B -[1=comp, 2=*, deep=lvc]-> A", ["d c"]),
        ("e: B -> A; e.length > 1; e.delta < 0 % a comment\n A [form=@early]", ["a c"]),
        ('B -> A; A.form = re"a|b"', ["a|b d"]),
        (r'B -> A; A.form = re"\(a\|b\)"', ["a c", "b d"]),
        ('B -[re"r.*"]-> A', ["c __0__"]),
    ],
)
def test_the_rest_of_grews_clauses(clauses, expected):
    pattern = pickle.loads(pickle.dumps(Pattern(f"pattern {{ {clauses} }}", lists={"early": ["a"]})))
    assert sorted(f"{match['A'].form} {match['B'].form}" for match in pattern.matches(CROSSING)) == expected


def test_further_edges_are_seen_only_by_a_clause_that_names_them():
    graph = Graph(CROSSING, [(0, "cue:scope", 1)], {1: {"marked": "yes"}})
    assert len(Pattern("pattern { A [form=a]; A -> B }", layers=["cue"]).matches(graph)) == 0
    assert len(Pattern("pattern { A -[1=cue]-> B; B [marked=yes] }", layers=["cue"]).matches(graph)) == 1


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("pattern { V [upos=VERB];\n  V -[obj> O }", "line 2, column 10: found '>'"),
        ("pattern { V [upos=VERB]", "line 1, column 24: the request ends"),
        (
            "pattern { V [] } withuot { V -> O }",
            "line 1, column 18: unknown keyword 'withuot' (did you mean 'without'?)",
        ),
        ("pattern { V []; V << O }", "line 1, column 17: O is not declared"),
        ("pattern { V [] } without { V -> O } with { O << V }", "O is not declared"),
        ("pattern { e: V -> O; e < V }", "< cannot stand between an edge and a word"),
        ("pattern { e: V -> O; e: V -> S }", "the name e is used twice"),
        ("pattern { V [] }\nglobal { is_projective }", "line 2, column 1: global is not supported"),
        ("pattern { V [] } commands { del_node V }", "commands is not supported"),
        ("pattern { V []; V.lemma = verbs.lemma }", "lexicon, which is not supported"),
        ("pattern { V [textform=a] }", "textform is not supported"),
        (r'pattern { V [form=re"\(a\)\1"] }', "backreferences are not supported"),
        ("pattern { V [form=/(?=a)b/] }", "lookarounds are not supported"),
        ("pattern { V [form=@verbs] }", "there is no list verbs"),
        ("pattern { " + "V []; " * 101 + "}", "limit of 100 clauses"),
    ],
    ids=range(15),
)
def test_a_mistake_is_named_with_its_place(request_, message):
    with pytest.raises(recast.InputError, match=re.escape(message)):
        Pattern(request_)


@pytest.mark.parametrize(
    ("request_", "limit"),
    [
        ("pattern { A []; B []; C []; D [] }", "20,000 matches"),
        (
            "pattern { A [] } without { B []; C []; D []; E []; F []; F.form <> E.form; F.upos <> E.upos }",
            "1,000,000 steps",
        ),
    ],
)
def test_a_pattern_that_would_explode_is_refused(request_, limit):
    with pytest.raises(recast.InputError, match=f"limit of {limit}"):
        Pattern(request_).matches(sentence(*((f"w{n}", n - 1, "dep") for n in range(30))))


def test_no_regular_expression_hangs():
    long = sentence(("a" * 5000 + "!", -1, "root"))
    assert not Pattern(r'pattern { A [form=/(a+)+b/|re"\(a*\)*b"] }').matches(long)
