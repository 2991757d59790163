"""Small random models of many architectures, on short and over-long texts."""

import json

import numpy as np
import pytest
import torch
import transformers
from helpers import write_jsonl
from small_models import SMALL, word_tokenizer

import recast
from recast.models.encoder import load_encoder
from recast.models.precision import from_bytes, to_bytes

WORDS = ["a", "dog", "cat", "ran", "sat", "fast"]
TEXT = SMALL | {
    "vocab_size": 11,
    "max_position_embeddings": 40,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
VISION = SMALL | {"image_size": 8, "patch_size": 4}
T5 = {"vocab_size": 11, "d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}
BIDIRECTIONAL = {
    **dict.fromkeys(["bert", "electra", "deberta", "deberta-v2", "albert", "fnet", "distilbert", "modernbert"], TEXT),
    **dict.fromkeys(["roberta", "xlm-roberta", "camembert", "data2vec-text", "mpnet"], TEXT | {"pad_token_id": 1}),
    "longformer": TEXT | {"attention_window": 4, "pad_token_id": 1},
    "luke": TEXT | {"entity_vocab_size": 4, "entity_emb_size": 4, "pad_token_id": 1},
    "xlnet": {"vocab_size": 11, "d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 16, "pad_token_id": 0},
    "t5": T5,
    "t5 encoder": T5,
    "bart": TEXT | {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "decoder_layers": 1, "decoder_attention_heads": 2},
}
CAUSAL = {
    **dict.fromkeys(["gpt2", "gpt_neox", "bloom"], TEXT),
    **dict.fromkeys(["llama", "mistral", "qwen2", "gemma2"], TEXT | GROUPED),
    "opt": TEXT | {"word_embed_proj_dim": 8, "ffn_dim": 16, "do_layer_norm_before": False},  # as OPT-350m
    "gemma3": {"text_config": TEXT | GROUPED, "vision_config": VISION, "mm_tokens_per_image": 4},
    "mistral3": {"text_config": TEXT | GROUPED, "vision_config": VISION},
    "qwen2_5_vl": {
        "text_config": TEXT | GROUPED | {"rope_parameters": {"rope_type": "default", "mrope_section": [1, 1, 2]}},
        "vision_config": {
            "depth": 1,
            "hidden_size": 16,
            "num_heads": 2,
            "intermediate_size": 16,
            "out_hidden_size": 16,
        },
    },
}


def encoder_of(folder, name, settings, **options):
    config = transformers.AutoConfig.for_model(name.split()[0], **json.loads(json.dumps(settings)))
    torch.manual_seed(0)
    model = transformers.T5EncoderModel(config) if name == "t5 encoder" else transformers.AutoModel.from_config(config)
    model.save_pretrained(folder)
    word_tokenizer(WORDS).save_pretrained(folder)
    return load_encoder(str(folder), **options)


@pytest.mark.parametrize("name", BIDIRECTIONAL | CAUSAL)
def test_each_word_gets_a_vector_that_does_not_depend_on_its_batch(tmp_path, name):
    encoder = encoder_of(tmp_path, name, (BIDIRECTIONAL | CAUSAL)[name])
    texts, layers = ["a dog ran", "a dog sat", "a cat sat fast a dog ran", " ".join(WORDS * 100)], [0, 1, 2]
    short, changed, _, long = encoder.encode(texts, layers)
    assert encoder.last_layer == 2 and long.windowed and not short.windowed
    assert [len(vectors) for vectors in long.vectors] == [600] * 3
    for layer in layers:
        (alone,) = encoder.encode(texts[:1], [layer])  # Stops early, too.
        assert np.allclose(alone.vectors[0], short.vectors[layer], atol=1e-2)
    assert encoder.reads_ahead == (name in BIDIRECTIONAL) != np.array_equal(short.vectors[2][0], changed.vectors[2][0])


def test_a_model_that_pools_its_words_is_refused_by_name(tmp_path):
    settings = {"vocab_size": 11, "block_sizes": [1, 1], "d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 16}
    with pytest.raises(recast.InputError, match=r"\(funnel\) is not supported"):
        encoder_of(tmp_path, "funnel", settings | {"architectures": ["FunnelModel"]}).encode(["a dog"], [1])


def test_the_pass_stops_at_the_deepest_layer_asked_for(tmp_path):
    encoder, calls = encoder_of(tmp_path, "bert", TEXT), []
    encoder.stack.blocks[1].register_forward_hook(lambda *_: calls.append(1))
    assert [(encoder.encode(["a dog"], [layer]), len(calls))[1] for layer in (1, 2)] == [0, 1]


def test_a_narrow_dtype_is_close_and_has_its_own_identity(tmp_path):
    wide, narrow = (encoder_of(tmp_path, "bert", TEXT, dtype=dtype, device="auto") for dtype in ("float32", "bfloat16"))
    first, second = (own.encode(["a dog"], [2])[0].vectors[0] for own in (wide, narrow))
    assert np.allclose(first, second, atol=0.1) and not np.array_equal(first, second)
    assert wide.identity() != narrow.identity()


def test_activations_too_large_for_half_precision_reach_the_probe_whole(tmp_path):
    encoder_of(tmp_path / "t5", "t5 encoder", T5)
    model = transformers.T5EncoderModel.from_pretrained(tmp_path / "t5")
    with torch.no_grad():
        model.shared.weight[word_tokenizer(WORDS).convert_tokens_to_ids("cat"), :2] = torch.tensor([2e5, -3e5])
    model.save_pretrained(tmp_path / "t5")
    target = {"span1": [1, 2], "label": "noun"}
    rows = [{"id": noun, "text": f"a {noun} ran", "targets": [target]} for noun in ("dog", "cat")]
    files = [write_jsonl(tmp_path / f"{count}.jsonl", rows[:count]) for count in (1, 2)]
    schema = recast.TaskSchema(name="nouns", kind="vertex", labels=["noun"])
    datasets = [recast.Dataset(file, schema=schema) for file in files]
    narrow, wide = (recast.features(one, tmp_path / "t5", layers=[0]).vectors[0][:, 0] for one in datasets)
    assert wide[1, :2].tolist() == [2e5, -3e5] and np.array_equal(wide[0], narrow[0])


@pytest.mark.parametrize("numbers", [[1.5, -2.0], [1.5, -2e5]])
def test_cached_word_vectors_come_back_whatever_their_size(numbers):
    assert from_bytes(to_bytes(np.array(numbers))).tolist() == numbers
