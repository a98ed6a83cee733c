"""Which clips a seed gives. Conditions come in turn, so that 30 clips cover them all; the rest is drawn."""

import json
import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.clips import kiel, photos
from pdscope.core.sides import SIDES
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.synthetic.truth import HandTruth, Truth

VERSION = 1  # of the generator and of the stored truth: a clip of another version is rendered again
CACHE = Path(__file__).resolve().parent / ".clips_cache"
SIZES_MM, RANGE_HZ = (1.5, 150), (3.5, 11)
SOURCES = (
    "rhythm",
    "rhythm",
    "kiel",
    "rhythm",
    "photo",
    "still",
    "rhythm",
    "kiel",
    "rhythm",
    "photo",
    "rhythm",
)
POSTURES = ("raised", "forward", "chest", "lap", "forward", "armrests", "chest")
LARGEST_MM = {
    "translation": 150,
    "mixed": 150,
    "flexion": 120,
    "deviation": 80,
    "pronation": 70,
    "finger": 45,
}
# Each condition is a set of changes to the scene and to its camera.
CONDITIONS: dict[str, tuple[dict, dict]] = {
    "plain": ({}, {}),
    "autofocus": ({}, {"autofocus_hz": (3.5, 6)}),
    "gestures": ({"gestures": SIDES}, {}),
    "raise_and_lower": ({"raise_and_lower": True, "seconds": 8.0}, {}),
    "flicker": ({}, {"flicker_hz": (4, 10)}),
    "burst": ({"seconds": 8.0}, {}),
    "portrait": ({}, {"size": (1080, 1920)}),
    "bystander": ({"bystander": True}, {}),
    "dim": ({}, {"exposure_s": 1 / 40, "noise": 3.5, "crf": 25}),
    "hips_out_of_view": ({"hips_in_view": False, "posture": "raised"}, {}),
    "face_blurred": ({"face": "blurred"}, {}),
    "drift": ({"drift_cm": 1.5}, {}),
    "hand_out_of_view": ({"out_of_view": ("left",), "posture": "raised"}, {}),
    "60_fps": ({}, {"fps": 60, "exposure_s": 1 / 120}),
    "face_boxed": ({"face": "boxed"}, {}),
    "25_fps": ({}, {"fps": 25}),
    "standing": ({"standing": True}, {}),
}


@dataclass(frozen=True)
class Clip:
    path: Path
    truth: Truth
    conditions: dict[str, str]  # source, posture, support, condition, left_mode and right_mode

    @property
    def label(self) -> str:
        return " ".join(self.conditions.values())


def suite(seed: int, count: int = 30, folder: Path = CACHE) -> list[Clip]:
    """The first `count` clips of a seed, rendering those that the folder lacks."""
    if not kiel.DATA.is_dir():
        warnings.warn(
            f"{kiel.DATA} is absent: clips from motion capture and real frames are left out.", stacklevel=2
        )
    clips = []
    for number in range(count):
        if SOURCES[number % len(SOURCES)] in ("kiel", "photo") and not kiel.DATA.is_dir():
            continue
        record = Path(folder) / f"v{VERSION}-seed{seed}-{number:03}.json"
        if not record.exists():
            scene, conditions = describe(seed, number)
            photo, video = photos.PHOTOS.get(conditions["posture"]), record.with_suffix(".mp4")
            truth = photos.render_photo(photo, scene, video) if photo else render(scene, video)
            record.write_text(
                json.dumps({"generated": True, "conditions": conditions, "truth": asdict(truth)})
            )
        clips.append(_read(record))
    return clips


def load(folder: Path | str) -> list[Clip]:
    """Every clip that has been rendered into a folder."""
    return [_read(record) for record in sorted(Path(folder).glob(f"v{VERSION}-seed*.json"))]


def _read(record: Path) -> Clip:
    stored = json.loads(record.read_text())
    hands = {side: HandTruth(**hand) for side, hand in stored["truth"]["hands"].items()}
    return Clip(record.with_suffix(".mp4"), Truth(**stored["truth"] | {"hands": hands}), stored["conditions"])


def describe(seed: int, number: int) -> tuple[Scene, dict[str, str]]:
    rng = np.random.default_rng([seed, number])
    lap, place = divmod(number, len(SOURCES))
    source, hand_held = SOURCES[place], number % 3 == 1
    posture = POSTURES[(number + seed) % len(POSTURES)]
    drawn_before = number - sum(each == "photo" for each in SOURCES * lap + SOURCES[:place])
    condition = list(CONDITIONS)[(drawn_before + 5 * seed) % len(CONDITIONS)]
    if source == "photo":
        condition = str(rng.choice(["plain", "plain", "autofocus", "flicker", "dim"]))

    scene_changes, camera_changes = CONDITIONS[condition]
    camera = Camera(
        fps=float(rng.choice([30, 30000 / 1001])),
        exposure_s=1 / rng.uniform(60, 150),
        noise=rng.uniform(1, 2.2),
        crf=int(rng.integers(19, 25)),
        shake=rng.uniform(0.6, 1.4) * hand_held,
    )
    rates = {name: rng.uniform(*span) for name, span in camera_changes.items() if name.endswith("_hz")}
    scene = Scene(int(rng.integers(2**31)), posture, camera=replace(camera, **camera_changes | rates))
    scene = replace(scene, **scene_changes)
    if scene.posture in ("lap", "armrests") and scene.raise_and_lower:
        scene = replace(scene, posture="forward")
    if scene.posture == "chest":
        scene = replace(scene, patterned=True)
    conditions = {
        "source": source,
        "posture": scene.posture,
        "support": "hand-held" if hand_held else "tripod",
        "condition": condition,
    }
    if source == "photo":
        scene = replace(scene, camera=replace(scene.camera, size=photos.SIZE))
        conditions["posture"] = list(photos.PHOTOS)[(number - drawn_before + seed) % len(photos.PHOTOS)]

    for side in SIDES:
        # With gestures, one hand is always free of tremor, to show that they are not taken for it.
        still = source == "still" or rng.random() < 0.12 or (condition, side) == ("gestures", "left")
        tremor = None if still else _tremor(source, condition == "burst", scene.seconds, rng)
        scene = replace(scene, **{side: tremor})
        conditions[f"{side}_mode"] = tremor.mode if tremor else "still"
    return scene, conditions


def _tremor(source: str, burst: bool, seconds: float, rng: np.random.Generator) -> Tremor:
    mm = float(np.exp(rng.uniform(*np.log(SIZES_MM))))
    modes = ("translation", "translation", "deviation") if source == "photo" else tuple(LARGEST_MM)
    mode = rng.choice([each for each in modes if mm <= LARGEST_MM[each]]).item()
    direction = rng.uniform(0, 180)
    if not burst and (source == "kiel" or (source == "photo" and rng.random() < 0.5)):
        return Tremor(kiel.waveform(rng.choice(kiel.PATIENTS), mm, seconds, rng), mode, direction)
    # Large tremor is slow: no arm swings 15 cm eleven times a second.
    hz = rng.uniform(RANGE_HZ[0], np.interp(np.log(mm), np.log([30, 150]), [RANGE_HZ[1], 6]))
    waxing, jitter, harmonic = rng.uniform(0, (0.25, 0.12, 0.25))
    start = rng.uniform(1, seconds - 3.5)
    window = (start, start + 2) if burst else None
    rhythm = Rhythm(mm / (1 + waxing), hz, waxing, jitter, harmonic, window, int(rng.integers(2**31)))
    return Tremor(rhythm, mode, direction)
