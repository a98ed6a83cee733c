"""Follow a layer of a picture (the room, a hand, a finger) through a stack of frames.

`chain` finds it roughly, however far it moves. `refine` then aligns every frame with the layer's average
look, not with its neighbour, so that errors do not add up and a glitch stays one frame.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pdscope.tracking import kernels
from pdscope.tracking.warps import Stack, Warps, still

_NOISE_VARIANCE = 1.0  # grey levels squared: no sample is trusted beyond this
_JITTER = np.random.default_rng(0).uniform(-0.5, 0.5, (4096, 2))
_NUDGES = np.array([[[0.5, 0]], [[0, 0.5]], [[-0.5, 0]], [[0, -0.5]]])


@dataclass(frozen=True)
class Layer:
    """Weighted samples of the first frame. They lie between pixels, to average out interpolation's bias."""

    stack: Stack
    xy: np.ndarray  # (samples, 2)
    channel: np.ndarray  # (samples,)
    weight: np.ndarray  # (samples,)

    @classmethod
    def of(cls, stack: Stack, weights: np.ndarray) -> Self:
        """A sample for each pixel of (channels, rows, columns) that has weight."""
        channel, y, x = np.nonzero(weights)
        xy = np.column_stack([x, y]) + _JITTER[np.arange(len(x)) % len(_JITTER)]
        return cls(stack, xy, np.ascontiguousarray(channel), weights[channel, y, x].astype(float))

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, chosen: np.ndarray) -> "Layer":
        return Layer(self.stack, self.xy[chosen], self.channel[chosen], self.weight[chosen])

    def weighted(self, factors: np.ndarray) -> "Layer":
        """The samples whose factor is positive, with their weights multiplied by it."""
        return replace(self, weight=self.weight * factors)[factors > 0]

    def steepest(self, count: int) -> "Layer":
        """The samples of each channel that lie on the steepest edges, which alone tell of movement."""
        order = np.argsort(-np.hypot(*self.slope(still(1), 1).T))
        return self[np.sort(np.concatenate([order[self.channel[order] == c][:count] for c in (0, 1)]))]

    def read(self, warps: Warps) -> np.ndarray:
        """What each sample shows in each frame, as (frames, samples)."""
        return kernels.read(self.stack, warps, self.xy, self.channel, 1)

    def unsteadiness(self, warps: Warps) -> np.ndarray:
        """Each sample's variance over time, if the layer moved by `warps`."""
        return self.read(warps).var(axis=0)

    def slope(self, warps: Warps, frames: int = 8) -> np.ndarray:
        """The gradient of the look, averaged over some frames, as (samples, 2)."""
        nudged, every = (self.xy + _NUDGES).reshape(-1, 2), -(-len(self.stack) // frames)
        seen = kernels.read(self.stack, warps, nudged, np.tile(self.channel, 4), every)
        ahead, behind = seen.mean(axis=0).reshape(2, 2, -1)
        return (ahead - behind).T

    def similar_frames(self, warps: Warps) -> np.ndarray:
        """Steps (from, to) that reach every frame from the first, each between frames that look most alike.

        This is a minimum spanning tree. A tremor passes through the same poses again and again, so the tree
        replays it in slow motion, in steps small enough to follow.
        """
        seen = self.read(warps)
        seen -= seen.mean(axis=0)
        products = seen @ seen.T
        gaps = np.diag(products)[:, None] + np.diag(products) - 2 * products
        nearest, gap, latest = np.zeros(len(seen), int), gaps[0].copy(), 0
        steps = np.empty((len(seen) - 1, 2), int)
        for step in steps:
            gaps[:, latest] = gap[latest] = np.inf
            nearest[gaps[latest] < gap] = latest
            gap = np.minimum(gap, gaps[latest])
            latest = int(gap.argmin())
            step[:] = nearest[latest], latest
        return steps

    def chain(self, base: Warps, steps: np.ndarray, reach: int, turns: bool = True) -> Warps:
        """Roughly follow a shift and a turn on top of `base`, searching `reach` pixels in each step."""
        weight, centre = (self.weight / self.weight.sum()).astype(np.float32), self.xy.mean(axis=0)
        return kernels.chain(self.stack, base, self.xy, self.channel, weight, steps, centre, reach, 2 + turns)

    def refine(self, start: Warps, rivals: tuple[Warps, ...] = (), *, rounds: int, stiffness: float) -> Warps:
        """Align to a fraction of a pixel. `stiffness` resists turning and stretching.

        After each round, a sample counts by how steady it looks under the warps found, and hardly at all if
        it looks steadier under a rival layer's. That separates a hand from the patterned shirt behind it.
        """
        centre, radius = self.xy.mean(axis=0), float(self.xy.std(axis=0).mean()) + 1
        rival = np.min([self.unsteadiness(warps) for warps in rivals], axis=0, initial=np.inf)
        look, slope = self.read(start)[0], self.slope(start, 1)
        weight, warps, motions = self.weight, start, np.zeros((len(start), 6))
        for done in range(rounds):
            if done:
                seen = self.read(warps)
                look, own, slope = seen.mean(axis=0), seen.var(axis=0), self.slope(warps)
                agrees = own <= 1.1 * rival + 0.2 * _NOISE_VARIANCE
                weight = self.weight * (agrees + 0.01) / (own + _NOISE_VARIANCE + np.median(own))
            gain, pull = self._solver(look, slope, weight, self.xy - centre, radius, stiffness)
            warps = kernels.descend(
                self.stack, start, self.xy, self.channel, look, gain, pull, centre, radius, motions
            )
        return warps

    def _solver(
        self,
        look: np.ndarray,
        slope: np.ndarray,
        weight: np.ndarray,
        offsets: np.ndarray,
        radius: float,
        stiffness: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The matrices of a damped least-squares step: one for the residuals, one for the motion so far."""
        brightness = self.channel == 0
        lighting = [brightness, brightness * (look - look.mean()) / 64]  # flicker is not movement
        basis = np.vstack([slope.T, slope.T * offsets[:, 0], slope.T * offsets[:, 1], *lighting])
        normal = (basis * weight) @ basis.T
        contrast, faint = (normal[0, 0] + normal[1, 1]) / 2, 0.05 * weight.sum() + 1e-9
        damping = (
            [0.002 * contrast + faint] * 2 + [(stiffness * contrast + faint) * radius**2] * 4 + [faint] * 2
        )
        inverse = np.linalg.inv(normal + np.diag(damping))
        return (inverse[:6] @ (basis * weight)).astype(np.float32), (inverse * damping)[:6, :6].copy()
