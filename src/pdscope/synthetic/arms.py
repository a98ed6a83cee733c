"""Where the joints of an arm are, in centimetres, at any time.

An arm is an array of (times, 23, 3): MediaPipe's 21 hand joints, then the elbow and the shoulder. It is
worked out as a left arm, and mirrored for the right.
"""

from dataclasses import dataclass

import numpy as np

from pdscope.core.sides import Side
from pdscope.synthetic.person import Person, View
from pdscope.synthetic.scene import Scene, ease, wander

HAND, WRIST, ELBOW, SHOULDER = slice(0, 21), 0, 21, 22

# Directions of the upper arm, the forearm, the hand and the back of the hand; then the fingers' curl.
POSES = {
    "raised": ((0.3, 0.85, -0.4), (0.1, -0.85, -0.45), (0.05, -1, -0.12), (0.3, 0, 1), 0.08),
    "forward": ((0.1, 0.22, -1), (-0.02, 0.02, -1), (-0.08, -0.04, -1), (0.05, -1, 0), 0.07),
    "chest": ((0.33, 0.87, -0.35), (-0.62, -0.25, -0.7), (-0.35, -0.9, -0.15), (0.15, 0, -1), 0.12),
    "lap": ((0.17, 1, -0.15), (-0.2, 0.48, -0.85), (-0.1, 0.3, -1), (0.3, -1, 0), 0.25),
    "armrests": ((0.3, 1, -0.05), (0.04, 0.04, -1), (-0.1, 0.6, -0.8), (0.25, -1, -0.5), 0.3),
    "hanging": ((0.2, 1, 0), (0.12, 1, -0.2), (0, 1, -0.1), (0.6, 0, -0.8), 0.25),
}
RESTING = ("lap", "armrests")
# For each digit of a hand of length 1: its base (along, thumbwards, backwards), its splay and its bones.
DIGITS = (
    ((0.13, 0.11, -0.04), 0.72, (0.22, 0.17, 0.13)),
    ((0.49, 0.145, 0.0), 0.17, (0.22, 0.13, 0.10)),
    ((0.50, 0.025, 0.015), 0.02, (0.24, 0.15, 0.11)),
    ((0.475, -0.085, 0.0), -0.13, (0.225, 0.14, 0.105)),
    ((0.43, -0.18, -0.02), -0.33, (0.18, 0.105, 0.095)),
)
# What 1 cm of waveform does: cm of translation; radians of flexion, deviation, pronation, index and thumb.
MODES = {
    "translation": (1, 0, 0, 0, 0, 0),
    "flexion": (0, 0.055, 0, 0, 0, 0),
    "deviation": (0, 0, 0.055, 0, 0, 0),
    "pronation": (0, 0, 0, 0.11, 0, 0),
    "finger": (0, 0, 0, 0, 0.12, 0),
    "pill_rolling": (0.15, 0.01, 0, 0.06, 0.04, -0.04),
    "mixed": (0.55, 0.02, 0.008, 0.025, 0.01, 0),
}
LARGEST_TURN = 1.0  # radians; joints ease into their limit


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _turn(a: np.ndarray, b: np.ndarray, angle: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Rotate two perpendicular directions in their plane, a towards b."""
    cos, sin = np.cos(angle)[..., None], np.sin(angle)[..., None]
    return a * cos + b * sin, b * cos - a * sin


@dataclass(frozen=True, eq=False)
class Arm:
    scene: Scene
    person: Person
    view: View
    side: Side

    def at(self, t: np.ndarray, *, trembling: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The joints, and the direction that the back of the hand faces."""
        tremor = self.scene.tremor(self.side)
        if not (tremor and trembling):
            return self._joints(t, 0 * t, 0 * t)
        # Movement along the line of sight is partly made up for, so that the size asked for is about seen.
        middle, step = np.full(2, np.mean(self.scene.held)), 0.01
        probe = self._joints(middle, np.array([0, step]), np.zeros(2))[0][:, HAND]
        seen = np.linalg.norm(np.diff(self.view.project(probe), axis=0), axis=-1).max()
        cm_per_mm = 0.1 * min(step * self.view.px_per_cm(probe).mean() / seen, 2)
        return self._joints(t, cm_per_mm * tremor.waveform(t), cm_per_mm * tremor.waveform(t - 0.04))

    def _pose(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The four directions and the curl, as the hand is raised, held and lowered."""
        scene = self.scene
        rest = "hanging" if scene.standing else "lap"
        held = rest if scene.standing and scene.posture in RESTING else scene.posture
        rng = scene.rng(f"pose {self.side}")
        habit = rng.normal(0, [[0.035], [0.04], [0.08], [0.13]], (4, 3))
        share = np.ones_like(t)
        if scene.raise_and_lower:
            start, end = scene.held
            share = ease((t - start) / 0.9 + 1) * ease((end - t) / 0.9 + 1)
        low, high = np.array(POSES[rest][:4]), np.array(POSES[held][:4])
        if held == "raised":  # from the lap, the wrist bends back; the hand does not flip over
            low[3] = POSES["forward"][3]
        directions = low + share[:, None, None] * (high - low) + habit
        curl = POSES[rest][4] + share * (POSES[held][4] - POSES[rest][4])
        return unit(directions), curl * rng.uniform(0.6, 1.5)

    def _voluntary(self, t: np.ndarray) -> np.ndarray:
        """Drift and gestures: cm of x, y and z, then radians of flexion, pronation and curl."""
        scene = self.scene
        rng = scene.rng(f"voluntary {self.side}")
        drift = scene.drift_cm * (0.15 if scene.posture in RESTING else 1)
        moves = drift * np.stack([wander(t, rng, 0.05, 0.6) for _ in range(6)], -1)
        moves *= (1, 1, 1, 0.05, 0.05, 0.03)
        if self.side in scene.gestures:
            for start in np.arange(0.3, scene.seconds - 1, 2.1):
                start, (out, stay, back) = start + rng.uniform(0, 0.6), rng.uniform(0.3, 0.65, 3)
                reach = rng.uniform((-5, -7, -4, -0.4, -0.6, 0), (5, 1, 2, 0.4, 0.6, 0.6))
                moves += np.outer(ease((t - start) / out) - ease((t - start - out - stay) / back), reach)
        return moves

    def _joints(self, t: np.ndarray, cm: np.ndarray, lagging_cm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        person, tremor = self.person, self.scene.tremor(self.side)
        mirror = np.array([1 if self.side == "left" else -1, 1, 1])
        gains = MODES[tremor.mode if tremor else "translation"]
        turns = LARGEST_TURN * np.tanh(np.outer(gains[1:], cm) / LARGEST_TURN)
        flexion, deviation, pronation, index, thumb = turns
        angle = np.radians(tremor.direction_deg if tremor else 0)
        main = np.array([np.cos(angle), -np.sin(angle), 0]) * mirror
        minor = np.array([np.sin(angle), np.cos(angle), 0]) * mirror
        voluntary = self._voluntary(t)
        shift = voluntary[:, :3] + gains[0] * (np.outer(cm, main) + 0.2 * np.outer(lagging_cm, minor))

        directions, curl = self._pose(t)
        joints = np.empty((len(t), 23, 3))
        joints[:, SHOULDER] = (person.shoulder, 0, 0)
        elbow = joints[:, SHOULDER] + person.upper_arm * directions[:, 0]
        joints[:, ELBOW] = elbow + 0.3 * shift
        joints[:, WRIST] = elbow + person.forearm * directions[:, 1] + shift

        along = directions[:, 2]
        thumbwards = unit(np.cross(along, directions[:, 3]))
        back = np.cross(thumbwards, along)
        thumbwards, back = _turn(thumbwards, back, pronation + voluntary[:, 4])
        along, back = _turn(along, back, flexion + voluntary[:, 3])
        along, thumbwards = _turn(along, thumbwards, deviation)

        spread = self.scene.rng(f"spread {self.side}").uniform(0.55, 1.15)
        spread *= 0.65 if self.scene.posture in RESTING else 1
        for digit, (base, splay, bones) in enumerate(DIGITS):
            own = (thumb, index, 0, 0, 0)[digit]
            joint = joints[:, WRIST] + person.hand * (base[0] * along + base[1] * thumbwards + base[2] * back)
            joints[:, 1 + 4 * digit] = joint
            heading, _ = _turn(along, thumbwards, splay * spread + 0.45 * own)
            palmwards = -back
            for bone, length in enumerate(bones):
                bend = curl + voluntary[:, 5] + own * (0.75, 0.2, 0.1)[bone]
                heading, palmwards = _turn(heading, palmwards, bend)
                joint = joint + person.hand * length * heading
                joints[:, 2 + 4 * digit + bone] = joint
        return joints * mirror, back * mirror
