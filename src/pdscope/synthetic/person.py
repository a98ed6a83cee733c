"""A person's build and looks, and the pinhole camera that frames them.

Space is in centimetres from the point between the shoulders: x towards the person's left (the picture's
right), y down, and z away from the camera.
"""

from dataclasses import dataclass

import numpy as np

from pdscope.synthetic.scene import Scene

SKIN_TONES = np.array([(244, 208, 186), (226, 176, 144), (192, 138, 102), (140, 94, 66), (92, 62, 47)])
HAIR_COLOURS = np.array([(30, 26, 25), (72, 50, 36), (150, 118, 76), (140, 138, 136), (214, 212, 208)])


@dataclass(frozen=True, eq=False)
class Person:
    trunk: float  # from between the shoulders to between the hips
    shoulder: float  # from the midline to the joint
    upper_arm: float
    forearm: float
    hand: float  # from the wrist to the tip of the middle finger
    girth: float  # 1 is an average build
    skin: np.ndarray  # RGB
    hair: np.ndarray
    shirt: np.ndarray
    shirt_print: np.ndarray  # the pattern's second colour; the shirt's own when it is plain
    trousers: np.ndarray
    print_cm: float  # the pattern's period
    checked: bool  # or striped
    hairstyle: str
    long_sleeves: bool
    glasses: bool

    @classmethod
    def draw(cls, rng: np.random.Generator, patterned: bool | None = None) -> "Person":
        """Segment lengths are the usual shares of stature, each with a spread of its own."""
        stature = np.clip(rng.normal(169, 9), 150, 192)
        lengths = stature * np.array([0.288, 0.105, 0.178, 0.148, 0.108]) * rng.normal(1, 0.035, 5)
        tone = rng.uniform(0, len(SKIN_TONES) - 1)
        shirt = rng.uniform(35, 205, 3) * 0.7 + rng.uniform(0, 70)
        by_chance = rng.random() < 0.35
        contrast = (-90 if shirt.mean() > 130 else 90) + rng.uniform(-25, 25, 3)
        trunk, shoulder, upper_arm, forearm, hand = lengths.tolist()
        return cls(
            *(trunk, shoulder, upper_arm, forearm, hand),
            girth=rng.uniform(0.88, 1.2),
            skin=np.array([np.interp(tone, range(len(SKIN_TONES)), channel) for channel in SKIN_TONES.T]),
            hair=rng.choice(HAIR_COLOURS),
            shirt=shirt,
            shirt_print=np.clip(shirt + contrast * (by_chance if patterned is None else patterned), 10, 245),
            trousers=rng.uniform(30, 110) + rng.uniform(-12, 22, 3),
            print_cm=rng.uniform(2, 5.5),
            checked=rng.random() < 0.6,
            hairstyle=str(rng.choice(["short", "short", "long", "bob", "bald"])),
            long_sleeves=rng.random() < 0.5,
            glasses=rng.random() < 0.25,
        )

    @classmethod
    def of(cls, scene: Scene) -> "Person":
        return cls.draw(scene.rng("person", scene.person_seed), scene.patterned)


@dataclass(frozen=True, eq=False)
class View:
    focal_px: float
    position: np.ndarray  # of the lens
    centre: np.ndarray  # the pixel that lies straight ahead of it

    def px_per_cm(self, points: np.ndarray) -> np.ndarray:
        return self.focal_px / (points[..., 2] - self.position[2])

    def project(self, points: np.ndarray) -> np.ndarray:
        return self.centre + (points[..., :2] - self.position[:2]) * self.px_per_cm(points)[..., None]

    @classmethod
    def of(cls, scene: Scene, person: Person) -> "View":
        """A phone's main lens, placed as someone would who wants the head and both hands in the picture."""
        rng = scene.rng("view")
        width, height = scene.camera.size
        top = -rng.uniform(38, 48)
        bottom = person.trunk + rng.uniform(28, 50) + 8 * scene.standing
        scale = min(height / (bottom - top), width / rng.uniform(128, 145))
        if not scene.hips_in_view:
            scale = min(height / (0.82 * person.trunk - top), width / 108)
            top = 0.82 * person.trunk - height / scale
        else:
            top -= 0.3 * (height / scale - (bottom - top))
        focal = max(max(width, height) * rng.uniform(0.75, 1.0), 140 * scale)
        position = np.array([rng.uniform(-12, 12), rng.uniform(-22, 4), -focal / scale])
        shoulders = np.array([width / 2 + rng.uniform(-0.04, 0.04) * width, -top * scale])
        return cls(focal, position, shoulders + position[:2] * scale)
