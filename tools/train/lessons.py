"""The batches that the networks learn from, and their losses."""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

import camera
import meter
import scenes
from denoisers import DESIGNS, MEMORIES, UNKNOWN_SPEED, Dct, State, Temporal, speed_of
from draw import chance, log_uniform, uniform
from network import Network, Optimiser

FRAMES = 20
CHUNK = 4  # frames for each update; the state carries on through the clip
METER_FRAMES = 8
METER_PARTS = 4  # of a batch, which is learnt twice


def found_motion(flow: Tensor, spacing: int) -> Tensor:
    """The true flow as a search would find it: by the block, a little off, and now and then wrong."""
    count, frames, _, size, _ = flow.shape
    each = (count, 1, 1, 1, 1)

    def by_block(side: int) -> Tensor:
        at = (torch.arange(size // side + 1) * side).clamp(max=size - 1)
        vectors = flow[..., at, :][..., at]
        moves = vectors.norm(dim=2, keepdim=True) > uniform(0.03, 0.3, *each) * spacing / 16
        error = log_uniform(0.03, 0.25, *each) + 2 * chance(0.03, *moves.shape)
        vectors = (vectors + torch.randn_like(vectors) * error * spacing / 16) * moves
        nearest = (torch.arange(size) + side // 2) // side
        return vectors[..., nearest, :][..., nearest]

    return torch.lerp(by_block(spacing), by_block(spacing // 2), chance(0.5, *each))


def moved(picture: Tensor, motion: Tensor) -> Tensor:
    at = torch.arange(picture.shape[-1])
    points = torch.stack([at + motion[:, 0], at[:, None] + motion[:, 1]], -1)
    return F.grid_sample(picture, (2 * points + 1) / len(at) - 1, "bicubic", "border", align_corners=False)


def rounded(x: Tensor) -> Tensor:
    return x + (x.round() - x).detach()


def log_error(picture: Tensor, clean: Tensor, offset: Tensor) -> Tensor:
    """A logarithm, so that light and heavy noise count alike."""
    return (((picture - clean) ** 2).mean((1, 2, 3)) + offset).log().mean()


class Clips(NamedTuple):
    clean: Tensor
    noisy: Tensor
    sigma: Tensor  # as a meter would tell it
    bands: Tensor
    motion: Tensor
    following: Tensor  # the next frame, moved back
    following_speed: Tensor
    limit: Tensor  # of the history's weight: 0 where it is dropped
    history: Tensor  # before the first frame
    left: Tensor
    still: Tensor  # 1 for a fixed camera


def make_clips(bank: Tensor, chroma: bool, count: int, size: int) -> Clips:
    each = (count, 1, 1, 1, 1)
    scene = scenes.scene(bank, chroma, count, FRAMES + 1, size)
    film = camera.film(scene, 0.06, count // 8)
    coded = (torch.arange(count) < count // 8).view(each)
    sigma = film.sigma * torch.exp(torch.randn(*each) * (0.045 + 0.1 * coded) + 0.1 * coded)
    bands = film.bands * torch.exp(torch.randn(count, 8) * (0.02 + 0.04 * (torch.arange(8) >= 4)))

    spacing = 8 if chroma else 16
    back = found_motion(-scene.flow[:, 1:], spacing)
    following = moved(film.noisy[:, 1:].flatten(0, 1), back.flatten(0, 1))
    # Some fixed cameras have been watching for long before the clip starts.
    settled = scene.still * chance(0.5, *each) * ~coded
    left = log_uniform(1 / 100, 1 / 10, *each)[:, 0] * torch.ones_like(sigma[:, 0])
    residue = F.interpolate(film.sigma[:, 0] * left.sqrt(), scale_factor=4.0) * film.grain[:, -1]
    kept = 1 - chance(0.25, count, FRAMES, 1, 1, 1) * chance(0.3, *each)
    kept = torch.cat([settled, kept[:, 1:]], 1)
    return Clips(film.clean[:, :-1], film.noisy[:, :-1], sigma[:, :-1], bands,
                 found_motion(scene.flow[:, :-1], spacing), following.unflatten(0, (count, FRAMES)),
                 speed_of(back), kept * (1 - 1 / log_uniform(10, 64, *each)),
                 film.clean[:, 0] + residue, left, scene.still)


class Denoising:
    """The networks of temporal and dct, for one design and one kind of plane."""

    def __init__(self, name: str) -> None:
        self.small = name == "small"
        self.temporal, self.dct = Temporal(DESIGNS[name]), Dct(DESIGNS[name])
        self.ahead = Temporal(DESIGNS[name], ahead=True) if name == "large" else None
        self.networks: dict[str, Network] = {
            "temporal": self.temporal.network, "fine": self.dct.fine, "coarse": self.dct.coarse}
        if self.ahead:
            self.networks["ahead"] = self.ahead.network
        self.optimiser = Optimiser(list(self.networks.values()))

    def learn(self, clips: Clips, rate: Tensor) -> None:
        count = len(clips.clean)
        # Each design meets every setting, and most often that of its preset.
        unsearched = 0.35 + 0.55 * clips.still if self.small else 0.04 + 0.2 * clips.still
        searched = (torch.rand_like(unsearched) > unsearched).float()
        motion = clips.motion * searched
        speed = speed_of(clips.motion) * searched + UNKNOWN_SPEED * (1 - searched)
        levels = uniform(0.3 if self.small else 1.9, 2.4 if self.small else 4, count * CHUNK, 1, 1, 1).floor()
        state = State(clips.history, clips.left, torch.zeros_like(clips.left).repeat(1, MEMORIES, 1, 1))
        for first in range(0, FRAMES, CHUNK):
            states, doubts = [], []
            for t in range(first, first + CHUNK):
                state, doubt = self.temporal(
                    clips.noisy[:, t], moved(state.picture, motion[:, t]), speed[:, t], state,
                    clips.sigma[:, t], clips.bands, clips.limit[:, t])
                states.append(state)
                doubts.append(doubt)
            state = State(*(x.detach() for x in state))

            def chunk(x: Tensor) -> Tensor:
                return x[:, first:first + CHUNK].flatten(0, 1)

            picture, left, memory = (torch.stack(x, 1).flatten(0, 1) for x in zip(*states))
            clean, sigma = chunk(clips.clean), chunk(clips.sigma)
            bands = clips.bands[:, None].expand(-1, CHUNK, -1).flatten(0, 1)
            # A whole frame's error lies mostly in its detail. This is about such an error, and keeps blank
            # crops from counting for more than they would there.
            offset = 0.3 + ((picture.detach() - clean) ** 2).mean((1, 2, 3)) ** 0.75
            # The stage must also be good by itself, and in a still area whatever moves beside it. Otherwise
            # it would leave to dct what only a long average can find.
            patches = F.avg_pool2d(((picture - clean) ** 2).unflatten(0, (count, CHUNK)).mean((1, 2)), 16)
            loss = 0.2 * (patches + 0.3).log().mean()
            picture = rounded(picture)
            if self.ahead:
                (picture, left, _), doubt = self.ahead(
                    picture, chunk(clips.following), chunk(clips.following_speed),
                    State(picture, left, memory), sigma, bands, chance(0.5, len(picture), 1, 1, 1))
                doubts.append(doubt)
                picture = rounded(picture)
            picture = picture - self.dct.noise(picture, sigma * left.sqrt(), bands, levels)
            loss = loss + log_error(picture, clean, offset) + 0.01 * torch.stack(doubts).mean()
            self.optimiser.update(loss, rate)


class Blocks(NamedTuple):
    features: Tensor
    own: Tensor
    brightness: Tensor
    truth: Tensor  # sigma in each band


def make_blocks(bank: Tensor, chroma: bool, count: int, size: int) -> Blocks:
    scene = scenes.scene(bank, chroma, count, METER_FRAMES, size)
    film = camera.film(scene, 0.2, count // 4)
    # Much of what an encoder has changed is lost detail, which no denoiser should chase.
    coded = (torch.arange(count) < count // 4).view(-1, 1, 1, 1, 1)
    sigma = F.avg_pool2d(film.sigma[:, :, 0], 2)[..., None] * (1 - 0.15 * coded)
    brightness = F.avg_pool2d((scene.luma if chroma else film.noisy)[:, :, 0], 8)[..., None]
    features, own = meter.features_of(film.noisy)
    return Blocks(features, own, brightness, sigma * film.bands.view(-1, 1, 1, 1, 8))


class Measuring:
    """The meter's networks, for one kind of plane."""

    def __init__(self) -> None:
        self.meter = meter.Meter()
        self.networks = {"first": self.meter.first, "second": self.meter.second}
        self.optimiser = Optimiser(list(self.networks.values()))

    def learn(self, blocks: Blocks, rate: Tensor) -> None:
        # A first frame is the hardest, and all that a photograph has.
        weights = F.normalize(1 + 2.0 * (torch.arange(METER_FRAMES) == 0), p=1, dim=0)
        for part in 2 * list(range(METER_PARTS)):
            features, own, brightness, truth = (x[part::METER_PARTS] for x in blocks)
            level, usual, bands = self.meter(features, own, brightness)

            def misjudged(level: Tensor) -> Tensor:
                # Under one code value, little depends on the figure.
                off = ((torch.exp2((level + bands).clamp(max=8)) + 0.5) / (truth + 0.5)).log()
                by_band = 1.5 - (torch.arange(8) >= 4).float()
                return ((off * off + 0.002).sqrt() * by_band).mean((0, 2, 3, 4))

            self.optimiser.update(((misjudged(level) + 0.2 * misjudged(usual)) * weights).sum(), rate)
