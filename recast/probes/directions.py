"""A linear probe as plain tensors, in the space of its encoder's hidden states."""

from dataclasses import dataclass

import torch
from torch import Tensor

from recast.core.errors import InputError
from recast.probes.training import Fitted


@dataclass(frozen=True)
class Directions:
    """A linear probe as tensors that apply to a model's own `hidden_states[layer]`. `Probe.directions` gives them.

    For a span whose subwords have the states `h`, the vector is `softmax(h @ attention[n]) @ h`, where n is 0 for
    `span1` and 1 for `span2`. The logits are `bias` plus, for each span, `weight[n] @ vector`. Their softmax is the
    probe's probabilities; where a target may have several labels, their sigmoid is.

    Attributes:
        layer: 0 is the embeddings.
        labels: in the order of the logits.
        weight: spans by labels by width. The difference of two labels' rows is the direction that tells them apart.
        bias: one for each label.
        attention: spans by width. It is zero if the probe takes the mean of a span's subwords.
    """

    layer: int
    labels: list[str]
    weight: Tensor
    bias: Tensor
    attention: Tensor


@torch.no_grad()
def directions_of(fitted: Fitted, layer: int, labels: list[str]) -> Directions:
    """Multiply out a probe's standardisation, projection, classifier and temperature."""
    network = fitted.network
    if network.settings.head != "linear":
        raise InputError(f"only a linear probe has directions, and this one's head is {network.settings.head}")
    bias = network.classifier.bias
    weights = []
    for projection, classifier in zip(network.projections, network.classifier.weight.chunk(network.arity, 1)):
        weights.append(classifier @ projection.weight * network.scale)
        bias = bias + classifier @ projection.bias - weights[-1] @ network.mean
    # Taking the mean away moves all of a span's attention scores alike, which changes no softmax.
    attention = network.attention * network.scale
    return Directions(layer, labels, torch.stack(weights) / fitted.temperature, bias / fitted.temperature, attention)
