"""Small NLI models that carry two planted features of nouns, and whose answers depend on just one of them."""

import random

import torch
import transformers
from small_models import NLI_LABELS, SMALL, word_tokenizer

import recast

NOUNS = [f"n{n}" for n in range(40)]
VERBS = [f"v{n}" for n in range(24)]
CASES = random.Random(0).sample([(noun, verb) for noun in range(len(NOUNS)) for verb in VERBS], 900)
# A noun's two features are the lowest bits of its number.
PLANTED = 0
OTHER = 1


def pairs(cases, feature):
    """NLI pairs whose label is that feature of the premise's noun."""
    return [
        {"premise": f"{NOUNS[noun]} {verb}", "hypothesis": f"{verb} {verb}", "label": NLI_LABELS[noun >> feature & 1]}
        for noun, verb in cases
    ]


def plant_features(embeddings, tokenizer):
    """Write each noun's features into the first four numbers of its vector, and freeze the vectors."""
    embeddings.requires_grad_(False)
    for number, noun in enumerate(tokenizer.convert_tokens_to_ids(NOUNS)):
        vector = embeddings.weight[noun].mul_(0.2)
        vector[:4] = torch.tensor([sign * ((number >> bit & 1) - 0.5) for bit in (0, 1) for sign in (1, -1)])


def train(model, inputs, labels, steps=60):
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()


def model_using(feature, folder):
    tokenizer = word_tokenizer(NOUNS + VERBS)
    torch.manual_seed(0)
    settings = SMALL | {"hidden_size": 32, "hidden_dropout_prob": 0.0, "id2label": NLI_LABELS, "initializer_range": 0.1}
    model = transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=len(tokenizer), **settings))
    model.bert.embeddings.requires_grad_(False)
    plant_features(model.bert.embeddings.word_embeddings, tokenizer)
    rows = pairs(CASES[:200], feature)
    inputs = tokenizer([row["premise"] for row in rows], [row["hypothesis"] for row in rows], return_tensors="pt")
    train(model, inputs, torch.tensor([row["label"] == "entailment" for row in rows]).long())
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def sentences(cases, feature):
    """Minimal pairs, in which the last word must agree with that feature of the noun."""
    endings = ("v0", "v1")
    return [
        {
            "sentence_good": f"{NOUNS[noun]} {verb} {endings[noun >> feature & 1]}",
            "sentence_bad": f"{NOUNS[noun]} {verb} {endings[~noun >> feature & 1]}",
        }
        for noun, verb in cases
    ]


def decoder_using(feature, folder):
    """A language model that has learned that agreement."""
    tokenizer = word_tokenizer(NOUNS + VERBS)
    torch.manual_seed(0)
    shape = {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 32, "tie_word_embeddings": False}
    dropouts = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), 0.0)
    config = transformers.GPT2Config(vocab_size=len(tokenizer), initializer_range=0.1, **shape, **dropouts)
    model = transformers.GPT2LMHeadModel(config)
    plant_features(model.transformer.wte, tokenizer)
    ids = tokenizer([row["sentence_good"] for row in sentences(CASES[:200], feature)], return_tensors="pt").input_ids
    last_word_only = torch.where(torch.arange(ids.shape[1]) == 3, ids, -100)
    train(model, {"input_ids": ids}, last_word_only)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def planted_dataset(folder):
    """Each record labels its noun with the planted feature."""

    def annotate(item):
        odd = int(item.example.texts[0].split()[0][1:]) % 2
        return item.record([recast.Target((0, 1), ("even", "odd")[odd])], sides=[t.split() for t in item.example.texts])

    schema = recast.TaskSchema(name="planted", kind="vertex", labels=["even", "odd"])
    rows = [row | {"hypothesis": f"{row['premise']} v0"} for row in pairs(CASES[:600], PLANTED)]
    return recast.build(recast.Task.of(schema, recast.Annotator(annotate=annotate, reads="text")), rows, folder).path
