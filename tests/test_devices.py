"""Every model runs where it is told to, under a stand-in for a GPU."""

import numpy as np
import pytest
import torch
from fake_cuda import fake_cuda
from helpers import ROOT, cli, records, write_jsonl

import recast
from recast.models.encoder import DEFAULT_ENCODER, load_encoder

ROWS = [
    {"premise": "A man purchased a red car on Monday.", "hypothesis": "The fellow sold an old bicycle."},
    {"premise": "Two small children who live nearby are sleeping in a tent.", "hypothesis": "The kids swim."},
]
PATHS = [
    ("srl", {}),
    ("srl", {"accurate": True}),
    ("semgraph", {"roles": "encoder"}),
    ("srl", {"roles": ROOT / "tests/stored/v1-roles/encoder.npz"}),
    ("contrasig", {}),
    ("sa-lex", {"design": "released"}),
]


def test_the_stand_in_raises_where_cuda_would():
    with fake_cuda():
        layer, numbers = torch.nn.Linear(2, 2).to("cuda"), torch.ones(1, 2)
        with pytest.raises(RuntimeError, match="same device"):
            layer(numbers)
        result = layer(numbers.to("cuda")).detach() * torch.tensor(2.0)
        with pytest.raises(TypeError, match="numpy"):
            result.numpy()
        assert result.device.type == "cuda" and numbers.device.type == "cpu" and result.cpu().numpy().shape == (1, 2)


def labels(path):
    return [(record.id, target.spans, target.label) for record in records(path) for target in record.targets]


@pytest.mark.parametrize(("task", "options"), PATHS)
def test_every_model_of_a_build_is_on_the_device_in_its_number_type(tmp_path, task, options):
    source = write_jsonl(tmp_path / "pairs.jsonl", ROWS)
    options = options | {"label": "contradiction", "split": "none", "cache": False}
    recast.build(task, source, tmp_path / "cpu", **options)
    with fake_cuda() as mode:
        recast.build(task, source, tmp_path / "gpu", device="cuda", **options)
    assert {device for device, _ in mode.layers} == {"cuda"} and mode.layers["cuda", torch.bfloat16]
    on_cpu, on_gpu = set(labels(tmp_path / "cpu")), set(labels(tmp_path / "gpu"))
    assert len(on_cpu & on_gpu) >= 0.8 * len(on_cpu) > 0


def test_an_encoder_gives_the_same_vectors_there():
    texts = ["A dog barked .", "It did"]
    on_cpu = load_encoder(DEFAULT_ENCODER).encode(texts, [2, 6])
    with fake_cuda() as mode:
        on_gpu = load_encoder(DEFAULT_ENCODER, device="cuda", dtype="float32").encode(texts, [2, 6])
    assert set(mode.layers) == {("cuda", torch.float32)}
    assert all(np.allclose(one.vectors, other.vectors, atol=0.01) for one, other in zip(on_cpu, on_gpu))


@pytest.mark.parametrize(
    "command", [("annotate", "srl", "Dogs bark."), ("build", "srl", ROOT / "fixtures/sentences.txt", "-o", "unused")]
)
def test_a_device_that_is_not_there_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "'cuda:9' is not available" in cli(*command, "--device", "cuda:9", exit_code=2).stderr
    assert not (tmp_path / "unused").exists()
