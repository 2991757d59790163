"""Whatever a corpus annotates is a target, or is counted and unknown."""

import pytest
from helpers import conllu, edges, records, write
from test_annotated_sources import built, lines

import recast


def test_every_edge_of_a_treebank_is_kept_or_counted_and_unknown(tmp_path):
    unlabelled = conllu("Ida N n 2 SUJ", "vio V v 0 ROOT", "un D d 4 _", "mar N n 2 CD")
    only_heads = conllu("Bo N n 2 _", "vino V v 0 _")
    parts = conllu("go V v 0 root", "in P p 5 case", "to P p 5 case", "the D d 5 det", "sea N n 1 obl", "of P p 5 x")
    joined = parts.replace("2\tin", "2-4\tIT\t_\t_\t_\t_\t_\t_\t_\t_\n2\tin").replace("5\tsea", "5-6\tSO\n5\tsea")
    source = write(tmp_path / "a.conll", "\n".join([unlabelled, only_heads, joined]))
    result = recast.build("dep", source, tmp_path / "out", split="none", language="es")
    first, last = records(result.path)
    assert (len(first.targets), len(last.targets), sorted(result.counts["notes"].values())) == (2, 1, [2, 4])
    assert first.unknown.targets == {((2, 3), (3, 4))} and last.unknown.targets == {((1, 2), (2, 3))}


def test_roles_with_other_labels_than_propbanks_are_counted(tmp_path, caplog):
    tree = conllu("We PRON PRP 2 nsubj", "bake VERB VBP 0 root", "pies NOUN NNS 2 obj").splitlines()
    rows = (f"{line}\t{more}\n" for line, more in zip(tree, ["_\tARG0", "bake.01\tV", "_\tpatient"]))
    assert len(built(tmp_path, "srl", write(tmp_path / "a.conllu", "".join(rows)))[0].targets) == 1
    assert "1 roles whose labels are not PropBank's were left out" in caplog.text


@pytest.mark.parametrize("key", ["SplitAnte", "Split"])
def test_the_parts_of_a_split_antecedent_are_not_called_unrelated_to_it(tmp_path, key, caplog):
    def sentence(forms, marks):
        return lines(range(1, len(forms) + 1), forms, *["_" * 4] * 7, marks) + "\n"

    content = "# global.Entity = eid\n" + "".join(
        [
            sentence(["Ida", "met", "Bo", "there"], ["Entity=(e1)", "_", "Entity=(e2)", "Entity=(e4)"]),
            sentence(["They", "left"], ["Entity=(e3)", "_"]),
            sentence(["Both", "waved"], [f"Entity=(e3)|{key}=e1<e3,e2<e3", "_"]),
        ]
    )
    _, they, both = built(tmp_path, "coref", write(tmp_path / "a.conllu", content), balance="none")
    assert edges(they) == {("They", "not-coreferent", "there")} and len(they.unknown.targets) == 2
    assert edges(both) == {("Both", "not-coreferent", "there"), ("Both", "coreferent", "They")}
    assert "4 pairs were left out" in caplog.text
