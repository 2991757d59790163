"""Real architectures with random weights, small enough to make in a test."""

import torch
import transformers

SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
NLI_LABELS = {0: "contradiction", 1: "entailment"}


def small_model(folder, kind, tokenizer_name, **settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_name)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **{"vocab_size": len(tokenizer), **SMALL, **settings})
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def word_tokenizer(words):
    vocabulary = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", *dict.fromkeys(words)]
    return transformers.BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)})


def small_bert(folder, words, model=transformers.BertModel, **settings):
    tokenizer = word_tokenizer(words)
    torch.manual_seed(0)
    model(transformers.BertConfig(vocab_size=len(tokenizer), **SMALL | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
