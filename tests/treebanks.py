"""A small made-up treebank, whose right labels a test can work out."""

from helpers import write

ANIMALS = ("fox", "hen", "owl", "goat", "mole")
TOWNS = [
    first + second
    for first in ("Ash", "Bel", "Cor", "Dun", "Elm", "Fen")
    for second in ("by", "ford", "ham", "ton", "wick")
]


def sentence(number):
    """As in "One fox met another hen in Ashby ." Its subject is word 1 and its object word 4."""
    subject, thing = ANIMALS[number % 5], ANIMALS[(number // 2) % 3]
    town = TOWNS[number % 30] + "e" * (number // 30)
    rows = [
        ("One", "NUM", "CD", "_", 2, "nummod"),
        (subject, "NOUN", "NN", "Case=Nom|Number=Sing", 3, "nsubj"),
        ("met", "VERB", "VBD", "_", 0, "root"),
        ("another", "DET", "DT", "_", 5, "det"),
        (thing, "NOUN", "NN", "Case=Acc|Number=Sing", 3, "obj"),
        ("in", "ADP", "IN", "_", 7, "case"),
        (town, "PROPN", "NNP", "_", 3, "obl"),
        (".", "PUNCT", ".", "_", 3, "punct"),
    ]
    lines = ("\t".join(map(str, (n, form, form.lower(), *rest, "_", "_"))) for n, (form, *rest) in enumerate(rows, 1))
    return f"# sent_id = s{number}\n" + "\n".join(lines) + "\n\n"


def treebank(path, numbers):
    return write(path, "".join(map(sentence, range(numbers) if isinstance(numbers, int) else numbers)))
