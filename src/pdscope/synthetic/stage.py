"""Sets a scene up in space, and gives its truth without drawing anything."""

from dataclasses import replace

import numpy as np

from pdscope.core.sides import SIDES
from pdscope.synthetic.arms import HAND, Arm
from pdscope.synthetic.person import Person, View
from pdscope.synthetic.scene import Scene
from pdscope.synthetic.truth import Truth, hand_truth, sample_times


def stage(scene: Scene) -> tuple[Person, View, list[Arm]]:
    person = Person.of(scene)
    view = View.of(scene, person)
    if scene.out_of_view:  # the camera is badly aimed
        arms = [Arm(scene, person, view, side) for side in scene.out_of_view]
        times = np.linspace(*scene.held, 100)
        x, y = view.project(np.concatenate([arm.at(times)[0][:, HAND] for arm in arms])).T
        (width, height), clear = scene.camera.size, 0.025 * max(scene.camera.size)
        sideways = width + clear - x.min() if "left" in scene.out_of_view else -clear - x.max()
        pan = np.array([sideways, 0] if len(arms) == 1 else [0, height + clear - y.min()])
        view = replace(view, centre=view.centre + pan)
    return person, view, [Arm(scene, person, view, side) for side in SIDES]


def truth_of(scene: Scene) -> Truth:
    person, view, arms = stage(scene)
    t = sample_times(scene.seconds)
    steady = np.stack([arm.at(t, trembling=False)[0][:, HAND] for arm in arms])
    px_per_cm = float(view.px_per_cm(steady[:, (t >= scene.held[0]) & (t < scene.held[1])]).mean())
    hands = {
        str(arm.side): hand_truth(
            view.project(arm.at(t)[0][:, HAND]), view.project(calm), scene.held, px_per_cm, scene.camera.size
        )
        for arm, calm in zip(arms, steady, strict=True)
    }
    return Truth(hands, px_per_cm, person.trunk, scene.held)
