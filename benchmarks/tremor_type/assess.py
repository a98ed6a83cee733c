"""A type for 1,000 frames of 1080p, from file to answer, against a plain loop of MediaPipe Pose.

python -m benchmarks.tremor_type.assess [--seed 7]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.assess_speed import ASSESS, POSE_LOOP, clip
from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.targets import TYPES
from pdscope.models.bundle import Bundle, Card, weights_of
from pdscope.synthetic.scene import Camera
from pdscope.video.magnification import Magnification

# What `assess --model` does for the type, without measuring the tremor as well.
TYPE_ALONE = """
import sys
import pdscope
model, video = sys.argv[1:]
assert pdscope.load_model(model).predict(video).predictions["video"].status == "ok"
"""


def write_model(path: Path) -> None:
    """The published network on magnified video. It is untrained, which does not change its speed."""
    recipe = Recipe(model="spa_pta", source=PoseSource(estimator="mediapipe", magnification=Magnification()))
    card = Card(
        study="tremor_type",
        kind=recipe.model,
        predicts="nothing",
        classes=list(TYPES),
        preprocessing=recipe.model_dump(mode="json"),
        trained_on="Nobody.",
        generated=True,
    )
    network = MODELS[recipe.model](recipe=recipe, n_classes=len(TYPES)).build(nodes=7, inputs=3)
    Bundle(card, [weights_of(network.state_dict())]).save(path)


def timed(*command: object) -> tuple[dict[str, float], bytes]:
    before = os.times()
    output = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    _, _, user, system, wall = np.subtract(os.times(), before)
    return {"seconds": round(wall, 1), "cpu_seconds": round(user + system, 1)}, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    video = clip(parser.parse_args().seed, "tripod", 10, Camera())
    with tempfile.TemporaryDirectory() as scratch:
        write_model(model := Path(scratch, "model.safetensors"))
        ours, output = timed(*ASSESS, "--model", model, video)
        alone, _ = timed(sys.executable, "-c", TYPE_ALONE, model, video)
    if (answer := json.loads(output)[0]["model"]["predictions"]["video"])["status"] != "ok":
        raise RuntimeError(answer["reason"])
    peer, _ = timed(sys.executable, "-c", POSE_LOOP, video)
    for each in ours, alone:
        each["ratio"] = round(peer["seconds"] / each["seconds"], 2)
    figures = {
        "data": "generated",
        "assess": ours,
        "pose_loop": peer,
        "type_alone": alone,
        "load": os.getloadavg()[0],
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
