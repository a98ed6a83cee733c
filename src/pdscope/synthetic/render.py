"""Turns a scene into a video file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pdscope.synthetic import limbs
from pdscope.synthetic.arms import HAND, Arm, unit
from pdscope.synthetic.camera import Sprite, film
from pdscope.synthetic.picture import paint
from pdscope.synthetic.scene import Scene
from pdscope.synthetic.stage import stage, truth_of
from pdscope.synthetic.truth import Truth

BLUR_STEP_PX = 2.0  # between the instants that make up one exposure
MAX_INSTANTS = 12
FRAMES_AT_ONCE = 120


def render(scene: Scene, path: Path | str) -> Truth:
    """Write the scene as H.264, in the container that the path's suffix names."""
    person, view, arms = stage(scene)
    light = unit(scene.rng("light", scene.room_seed).uniform((-0.6, -0.8, -0.9), (0.6, -0.3, -0.6)))
    frames = zip(*(_sprites(arm, light) for arm in arms), strict=True)
    film(paint(scene, person, view, light), frames, scene.camera, scene.rng("camera"), Path(path))
    return truth_of(scene)


def exposure_instants(times: np.ndarray, exposure_s: float, travel_px: np.ndarray) -> list[np.ndarray]:
    """For each frame, instants centred on its timestamp: more of them where the hand travels further."""
    counts = np.clip(np.ceil(travel_px / BLUR_STEP_PX), 1, MAX_INSTANTS).astype(int)
    return [t + exposure_s * ((np.arange(n) + 0.5) / n - 0.5) for t, n in zip(times, counts, strict=True)]


def _sprites(arm: Arm, light: np.ndarray) -> Iterator[Sprite]:
    camera = arm.scene.camera
    all_times = camera.frame_times(arm.scene.seconds)
    for times in np.split(all_times, range(FRAMES_AT_ONCE, len(all_times), FRAMES_AT_ONCE)):
        shutter = times - camera.exposure_s / 2, times + camera.exposure_s / 2
        opens, closes = (arm.view.project(arm.at(t)[0][:, HAND]) for t in shutter)
        instants = exposure_instants(times, camera.exposure_s, np.linalg.norm(closes - opens, axis=-1).max(1))
        capsules = limbs.arm_capsules(arm.person, arm.view, *arm.at(np.concatenate(instants)))
        for exposure in np.split(capsules, np.cumsum([len(each) for each in instants])[:-1]):
            yield limbs.expose(exposure, light)
