"""Lucas-Kanade template alignment of one motion layer (the background, a hand, a finger) in a stack.

`coarse_align` finds a rigid warp, however far the layer moves. `refine` then finds an affine warp from the
layer's mean template to each frame, not between neighbours, so that errors do not accumulate.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pdscope.tracking import kernels
from pdscope.tracking.warps import Stack, Warps, still

_NOISE_VARIANCE = 1.0  # grey levels squared: no sample is trusted beyond this
_JITTER = np.random.default_rng(0).uniform(-0.5, 0.5, (4096, 2))
_HALF_STEPS = np.array([[[0.5, 0]], [[0, 0.5]], [[-0.5, 0]], [[0, -0.5]]])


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
        """The samples of each channel that lie on the steepest edges, which alone constrain the motion."""
        order = np.argsort(-np.hypot(*self.gradient(still(1), 1).T))
        return self[np.sort(np.concatenate([order[self.channel[order] == c][:count] for c in (0, 1)]))]

    def read(self, warps: Warps) -> np.ndarray:
        """The intensity of each sample in each frame, as (frames, samples)."""
        return kernels.read(self.stack, warps, self.xy, self.channel, 1)

    def variance(self, warps: Warps) -> np.ndarray:
        """Each sample's variance over time, if the layer moved by `warps`."""
        return self.read(warps).var(axis=0)

    def gradient(self, warps: Warps, frames: int = 8) -> np.ndarray:
        """The template's spatial gradient, averaged over some frames, as (samples, 2)."""
        shifted, every = (self.xy + _HALF_STEPS).reshape(-1, 2), -(-len(self.stack) // frames)
        values = kernels.read(self.stack, warps, shifted, np.tile(self.channel, 4), every)
        ahead, behind = values.mean(axis=0).reshape(2, 2, -1)
        return (ahead - behind).T

    def spanning_tree(self, warps: Warps) -> np.ndarray:
        """Steps (from, to) that reach every frame from the first, each between the most similar frames.

        This is a minimum spanning tree, by Prim's algorithm. A tremor passes through the same positions again
        and again, so the tree's steps are far smaller than those between consecutive frames.
        """
        values = self.read(warps)
        values -= values.mean(axis=0)
        products = values @ values.T
        distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
        nearest, distance, latest = np.zeros(len(values), int), distances[0].copy(), 0
        steps = np.empty((len(values) - 1, 2), int)
        for step in steps:
            distances[:, latest] = distance[latest] = np.inf
            nearest[distances[latest] < distance] = latest
            distance = np.minimum(distance, distances[latest])
            latest = int(distance.argmin())
            step[:] = nearest[latest], latest
        return steps

    def coarse_align(self, base: Warps, steps: np.ndarray, reach: int, rotates: bool = True) -> Warps:
        """Estimate a shift and a rotation on top of `base`, searching `reach` pixels in each step."""
        weight, centre = (self.weight / self.weight.sum()).astype(np.float32), self.xy.mean(axis=0)
        return kernels.coarse_align(
            self.stack, base, self.xy, self.channel, weight, steps, centre, reach, 2 + rotates
        )

    def refine(self, start: Warps, others: tuple[Warps, ...] = (), *, rounds: int, stiffness: float) -> Warps:
        """Sub-pixel affine alignment by iteratively reweighted least squares.

        `stiffness` damps rotation and stretch. After each round, a sample is weighted by the inverse of its
        variance under the warps found, and almost dropped if its variance is lower under the warps of
        `others`, the other layers. That separates a hand from the patterned shirt behind it.
        """
        centre, radius = self.xy.mean(axis=0), float(self.xy.std(axis=0).mean()) + 1
        other = np.min([self.variance(warps) for warps in others], axis=0, initial=np.inf)
        template, gradient = self.read(start)[0], self.gradient(start, 1)
        weight, warps, motions = self.weight, start, np.zeros((len(start), 6))
        for done in range(rounds):
            if done:
                values = self.read(warps)
                template, own, gradient = values.mean(axis=0), values.var(axis=0), self.gradient(warps)
                agrees = own <= 1.1 * other + 0.2 * _NOISE_VARIANCE
                weight = self.weight * (agrees + 0.01) / (own + _NOISE_VARIANCE + np.median(own))
            gain, penalty = _solver(self._jacobian(template, gradient), weight, radius, stiffness)
            warps = kernels.gauss_newton(
                self.stack, start, self.xy, self.channel, template, gain, penalty, centre, radius, motions
            )
        return warps

    def _jacobian(self, template: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """How each sample changes with the six affine parameters, and with the lighting's offset and gain."""
        x, y = (self.xy - self.xy.mean(axis=0)).T
        brightness = self.channel == 0
        lighting = [brightness, brightness * (template - template.mean()) / 64]  # flicker is not movement
        return np.vstack([gradient.T, gradient.T * x, gradient.T * y, *lighting])


def _solver(jacobian: np.ndarray, weight: np.ndarray, radius: float, stiffness: float) -> tuple:
    """The matrices of a damped least-squares step: one for the residuals, one for the motion so far."""
    normal = (jacobian * weight) @ jacobian.T
    contrast, floor = (normal[0, 0] + normal[1, 1]) / 2, 0.05 * weight.sum() + 1e-9
    damping = [0.002 * contrast + floor] * 2 + [(stiffness * contrast + floor) * radius**2] * 4 + [floor] * 2
    inverse = np.linalg.inv(normal + np.diag(damping))
    return (inverse[:6] @ (jacobian * weight)).astype(np.float32), (inverse * damping)[:6, :6].copy()
