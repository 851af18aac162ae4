"""PyTorch's twins of the networks in src/bench/models.c.

Those for whole utterances take them padded, or packed. The padded ones let the padding leak into
the frames next to it, as is usual, and so do a little less than tutti does.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import rnn

FEATURES, CLASSES, LSTM_LAYERS = 80, 132, 3
TOKENS, FRAMES_PER_TOKEN = 32, 10  # the last token is CTC's blank
IGNORED = -100  # the label of padding

State = tuple[Tensor, Tensor]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None, backend: str) -> Tensor:
    """Compute x @ weight.T + bias, for a matrix x, with the given backend."""
    if backend == "onednn":
        return F.linear(x.to_mkldnn(), weight, bias).to_dense()
    if backend == "conv":  # A channels-last 1x1 convolution also reaches oneDNN.
        image = x.view(1, x.shape[0], 1, -1).permute(0, 3, 1, 2)
        out = F.conv2d(image, weight[:, :, None, None], bias)
        return out.permute(0, 2, 3, 1).reshape(x.shape[0], -1)
    return F.linear(x, weight, bias)


class Dnn(nn.Module):
    """Fully connected sigmoid network."""

    def __init__(self, sizes: list[int], backend: str) -> None:
        super().__init__()
        self.backend = backend
        self.layers = nn.ModuleList(map(nn.Linear, sizes, sizes[1:]))

    def forward(self, x: Tensor) -> Tensor:
        *hidden, last = self.layers
        for layer in hidden:
            x = linear(x, layer.weight, layer.bias, self.backend).sigmoid_()
        return linear(x, last.weight, last.bias, self.backend)


class Lstm(nn.Module):
    """Stacked LSTM that carries its state from step to step (truncated BPTT)."""

    def __init__(self, cells: int, projection: int) -> None:
        super().__init__()
        self.rnn = nn.LSTM(FEATURES, cells, LSTM_LAYERS, proj_size=projection)
        self.out = nn.Linear(projection or cells, CLASSES)
        self.state: State | None = None

    def forward(self, x: Tensor) -> Tensor:
        y, (h, c) = self.rnn(x, self.state)
        self.state = h.detach(), c.detach()
        return self.out(y.flatten(0, 1))


@dataclass
class Utterances:
    """A minibatch, longest first, in every form that a network may want."""

    lengths: list[int]

    def __post_init__(self) -> None:
        self.counts = torch.tensor(self.lengths)
        self.is_frame = torch.arange(self.lengths[0]) < self.counts[:, None]
        self.frames = torch.randn(sum(self.lengths), FEATURES)
        self.labels = torch.randint(CLASSES, (len(self.frames),))
        self.padded = rnn.pad_sequence(list(self.frames.split(self.lengths)), batch_first=True)
        self.padded_labels = torch.full(self.is_frame.shape, IGNORED)
        self.padded_labels[self.is_frame] = self.labels
        self.token_counts = self.counts // FRAMES_PER_TOKEN
        self.tokens = torch.randint(TOKENS - 1, (int(self.token_counts.sum()),))


class Dense(nn.Linear):
    """A linear layer on a matrix, by the given backend."""

    def __init__(self, inputs: int, outputs: int, backend: str) -> None:
        super().__init__(inputs, outputs)
        self.backend = backend

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias, self.backend)


class Blstm(nn.Module):
    """Bidirectional LSTM with CTC. Like the next two, it returns its loss per frame."""

    FORMS = ("padded-stock", "packed-stock")
    CELLS = 256

    def __init__(self, packs: bool, backend: str) -> None:
        super().__init__()
        self.packs = packs
        self.rnn = nn.LSTM(FEATURES, self.CELLS, LSTM_LAYERS, bidirectional=True)
        self.out = Dense(2 * self.CELLS, TOKENS, backend)

    def forward(self, batch: Utterances) -> Tensor:
        x = batch.padded.transpose(0, 1)
        if self.packs:
            y = rnn.pad_packed_sequence(self.rnn(rnn.pack_padded_sequence(x, batch.counts))[0])[0]
        else:
            y = self.rnn(x)[0]
        scores = self.out(y.flatten(0, 1)).log_softmax(1).unflatten(0, y.shape[:2])
        counts = batch.counts, batch.token_counts
        return F.ctc_loss(scores, batch.tokens, *counts, TOKENS - 1, "sum") / len(batch.frames)


class Tdnn(nn.Module):
    """Dilated convolutions. Packed, all utterances form one, with zeros between them."""

    FORMS = ("padded-stock", "padded-conv", "packed-stock", "packed-conv")
    WIDTH, TAPS_AND_DILATIONS, GAP = 512, ((5, 1), (3, 1), (3, 2), (3, 3), (1, 1)), 3

    def __init__(self, packs: bool, backend: str) -> None:
        super().__init__()
        self.packs = packs
        self.layout = torch.channels_last if backend == "conv" else torch.contiguous_format
        layers: list[nn.Module] = []
        for taps, dilation in self.TAPS_AND_DILATIONS:
            inputs, reach = self.WIDTH if layers else FEATURES, (0, taps // 2 * dilation)
            layers.append(nn.Conv2d(inputs, self.WIDTH, (1, taps), 1, reach, (1, dilation)))
            layers.append(nn.ReLU(inplace=True))
        self.layers = nn.Sequential(*layers, nn.Conv2d(self.WIDTH, CLASSES, 1))
        self.layers.to(memory_format=self.layout)

    def forward(self, batch: Utterances) -> Tensor:
        x, labels = batch.padded, batch.padded_labels
        if self.packs:
            kept = F.pad(batch.is_frame, (self.GAP, 0), value=True)
            x = F.pad(x, (0, 0, self.GAP, 0))[kept][None]
            labels = F.pad(labels, (self.GAP, 0), value=IGNORED)[kept]
        image = x[:, None].permute(0, 3, 1, 2).contiguous(memory_format=self.layout)
        scores = self.layers(image).permute(0, 2, 3, 1).reshape(-1, CLASSES)
        return F.cross_entropy(scores, labels.flatten())


class Block(nn.Module):
    """Self-attention and a feed-forward layer, each after a layer norm and with a residual."""

    WIDTH, HEADS, HIDDEN = 256, 4, 1024

    def __init__(self, packs: bool, backend: str) -> None:
        super().__init__()
        self.packs, width = packs, self.WIDTH
        self.qkv = nn.Sequential(nn.LayerNorm(width), Dense(width, 3 * width, backend))
        self.mix = Dense(width, width, backend)
        self.widen = nn.Sequential(nn.LayerNorm(width), Dense(width, self.HIDDEN, backend))
        self.narrow = Dense(self.HIDDEN, width, backend)

    def attend(self, qkv: Tensor, n_utterances: int, mask: Tensor | None = None) -> Tensor:
        heads = qkv.view(n_utterances, -1, 3, self.HEADS, self.WIDTH // self.HEADS)
        q, k, v = heads.permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(q, k, v, mask)
        return mixed.transpose(1, 2).reshape(-1, self.WIDTH)

    def forward(self, x: Tensor, batch: Utterances) -> Tensor:
        qkv = self.qkv(x)
        if self.packs:
            mixed = torch.cat([self.attend(one, 1) for one in qkv.split(batch.lengths)])
        else:
            mixed = self.attend(qkv, len(batch.lengths), batch.is_frame[:, None, None])
        x = x + self.mix(mixed)
        return x + self.narrow(self.widen(x).relu())


class Transformer(nn.Module):
    """An encoder with sinusoidal positions, which classifies each frame."""

    FORMS = tuple(f"{a}-{b}" for a in ("padded", "packed") for b in ("stock", "onednn", "conv"))
    BLOCKS, LONGEST = 4, 1000

    def __init__(self, packs: bool, backend: str) -> None:
        super().__init__()
        self.packs, width = packs, Block.WIDTH
        self.embed = Dense(FEATURES, width, backend)
        self.blocks = nn.ModuleList(Block(packs, backend) for _ in range(self.BLOCKS))
        self.out = nn.Sequential(nn.LayerNorm(width), Dense(width, CLASSES, backend))
        frequencies = torch.exp(torch.arange(0, width, 2) * -math.log(10000) / width)
        angles = torch.arange(self.LONGEST)[:, None] * frequencies
        self.positions = torch.stack([angles.sin(), angles.cos()], 2).flatten(1)

    def forward(self, batch: Utterances) -> Tensor:
        if self.packs:
            x, labels = batch.frames, batch.labels
        else:
            x, labels = batch.padded.flatten(0, 1), batch.padded_labels.flatten()
        lengths = batch.lengths if self.packs else [batch.lengths[0]] * len(batch.lengths)
        x = self.embed(x) + torch.cat([self.positions[:length] for length in lengths])
        for block in self.blocks:
            x = block(x, batch)
        return F.cross_entropy(self.out(x), labels)
