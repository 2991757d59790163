"""How much each word of a pair moves an NLI model's score for contradiction."""

from collections.abc import Sequence

import torch
from torch import Tensor

from recast.annotation.examples import CONTRADICTION
from recast.annotators.alignment.asking import rounded
from recast.annotators.alignment.attention import VECTOR_DEPTH, membership, word_cosines
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.models.nli import NliModel, Pair
from recast.models.speed_ups import sped_up

# Shares of the model's layers, so that any model gives the same columns. Lower layers cost more and add nothing.
DEPTHS = (2 / 3, 5 / 6)


def _batch_signals(nli: NliModel, inputs: Json) -> tuple[Tensor, Tensor, Tensor]:
    """On the CPU: each pair's probability of contradiction, its subwords' states, and their signals."""
    wanted = nli.labels.index(CONTRADICTION)
    encoder = nli.model.base_model.get_encoder() if nli.model.config.is_encoder_decoder else nli.model
    recording = encoder.get_input_embeddings().register_forward_hook(lambda _m, _i, output: output.requires_grad_())
    with recording, sped_up(nli.model, classifies=True), torch.enable_grad():
        output = nli.model(**inputs, output_hidden_states=True)
        layers = output.get("hidden_states") or output.encoder_hidden_states
        states = [layers[int(depth * (len(layers) - 1))] for depth in DEPTHS]
        logits = output.logits.float()
        others = torch.cat([logits[:, :wanted], logits[:, wanted + 1 :]], 1)
        margin = logits[:, wanted] - others.logsumexp(1)
        gradients = [gradient.float() for gradient in torch.autograd.grad(margin.sum(), states)]
    sizes = [gradient.norm(dim=2) for gradient in gradients]
    products = [(gradient * state.detach()).sum(2) for gradient, state in zip(gradients, states)]
    middle = layers[int(VECTOR_DEPTH * (len(layers) - 1))].detach().float()
    return margin.detach().sigmoid().cpu(), middle.cpu(), torch.stack(sizes + products, 2).cpu()


def saliency(nli: NliModel, pairs: Sequence[Pair]) -> list[Json | None]:
    """What one pass shows of each pair, or None where the pair is too long for the model.

    That is its probability of contradiction (`chance`), the `cosines` between its sides' words, and in `words`, for
    each word and depth, the size of the gradient and then its product with the word's vector.
    """
    if CONTRADICTION not in nli.labels:
        raise InputError(f"the NLI model has no label for contradiction, only {', '.join(nli.labels)}")
    encoded = nli.encode(pairs)
    fitting = [number for number, pair in enumerate(encoded) if len(pair.words) <= nli.longest]
    results: list[Json | None] = [None] * len(pairs)
    for batch, inputs in nli.batches([encoded[number] for number in fitting]):
        for place, probability, states, signals in zip(batch, *_batch_signals(nli, inputs)):
            number = fitting[place]
            members = membership(encoded[number], pairs[number])
            totals = members @ signals[: members.shape[1]]
            results[number] = {
                "chance": round(probability.item(), 3),
                "cosines": rounded(word_cosines(states, members, len(pairs[number][0]))),
                "words": rounded((totals / totals.abs().amax(0).clamp(min=1e-12)).numpy()),
            }
    return results
