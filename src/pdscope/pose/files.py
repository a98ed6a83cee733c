"""Read AlphaPose's and OpenPose's output as a `PoseSequence`."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from pdscope.core.errors import Unmeasurable
from pdscope.pose.alphapose import RESULTS as ALPHAPOSE_RESULTS
from pdscope.pose.sequence import HAND_POINTS, PoseSequence, missing_points
from pdscope.pose.skeleton import HIPS, SHOULDERS, TRUNK_PER_SHOULDERS, Joint
from pdscope.video.options import TrackingOptions
from pdscope.video.timing import frame_rate

OpenPoseLayout = Literal["auto", "body_25", "body_25b"]
People = dict[int, np.ndarray]  # by frame number: (people, points, 3) of x, y and confidence

# Where each `Joint` is among an estimator's points. Neither estimator's body model has knuckles.
_COCO = [0, 5, 6, 7, 8, 9, 10, None, None, 11, 12]
_COCO_18 = [0, 5, 2, 6, 3, 7, 4, None, None, 11, 8]
_BODY_25 = [0, 5, 2, 6, 3, 7, 4, None, None, 12, 9]
_LAYOUTS = {
    "alphapose": dict.fromkeys([17, 26, 68, 133, 136], _COCO),
    "openpose": {15: _COCO_18, 18: _COCO_18, 135: _COCO},
}
_MAX_FRAMES = 10**7
_FALSE_DETECTIONS = 0.01  # the share of frames in which a second person is taken for an error


def read_poses(
    path: Path, clock: float | np.ndarray, options: TrackingOptions, layout: OpenPoseLayout = "auto"
) -> PoseSequence:
    """The subject in an AlphaPose file or an OpenPose folder. Raises Unmeasurable.

    Neither holds times, so `clock` gives the frame rate, or each frame's time. `start` and `end` are on it.
    """
    if path.is_dir() and (path / ALPHAPOSE_RESULTS).is_file():
        path = path / ALPHAPOSE_RESULTS
    estimator = "openpose" if path.is_dir() else "alphapose"
    try:
        people = _read_openpose(path) if path.is_dir() else _read_alphapose(path)
        everyone = np.concatenate(list(people.values())) if people else None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Unmeasurable(f"{path.name} is damaged, or is not AlphaPose's or OpenPose's output") from error
    if everyone is None:
        raise Unmeasurable(f"{path.name} holds no person")
    indices = _layout(estimator, everyone, layout)
    time_s = _times(clock, max(people) + 1, path)
    kept = np.flatnonzero((time_s >= (options.start or 0)) & (time_s <= (options.end or np.inf)))
    if len(kept) < 2:
        raise Unmeasurable("there are no frames between start and end")
    joints = _subject([_joints(people.get(frame, everyone[:0]), indices) for frame in kept], options.box)
    hands = missing_points(len(kept), 2, len(HAND_POINTS))
    return PoseSequence(estimator, frame_rate(time_s), time_s[kept], joints[..., :2], joints[..., 2], hands)


def _numbered(name: str) -> tuple[str, int]:
    """What comes before a file's frame number, and that number."""
    found = re.fullmatch(r"(.*?)(\d+)\D*", name)
    if found is None or int(found[2]) > _MAX_FRAMES:
        raise Unmeasurable(f"the name {name!r} holds no frame number")
    return found[1], int(found[2])


def _read_alphapose(path: Path) -> People:
    entries = json.loads(path.read_bytes())
    if isinstance(entries, dict) and "people" in entries:
        raise Unmeasurable(f"{path.name} is one frame of OpenPose's output: give the folder of all frames")
    frames = defaultdict(list)
    for entry in entries:
        frames[_numbered(str(entry["image_id"]))[1]].append(entry["keypoints"])
    return {frame: _points(people) for frame, people in frames.items()}


def _read_openpose(folder: Path) -> People:
    files = {_numbered(file.stem): file for file in folder.glob("[!.]*[0-9]*.json")}
    if not files:
        raise Unmeasurable(f"the folder {folder.name} holds no numbered .json files")
    if len(names := sorted({name for name, _ in files})) > 1:
        raise Unmeasurable(f"the folder {folder.name} mixes two videos' files, {names[0]}* and {names[1]}*")
    frames = {}
    for (_, frame), file in files.items():
        people = json.loads(file.read_bytes())["people"]
        frames[frame] = [each.get("pose_keypoints_2d") or each["pose_keypoints"] for each in people]
    return {frame: _points(people) for frame, people in frames.items() if people}


def _points(people: list[list[float]]) -> np.ndarray:
    points = np.array(people, np.float32).reshape(len(people), -1, 3)
    points[~np.isfinite(points).all(axis=-1) | (points[..., 2] <= 0)] = np.nan, np.nan, 0
    points[..., 2] = np.minimum(points[..., 2], 1)
    return points


def _layout(estimator: str, everyone: np.ndarray, stated: OpenPoseLayout) -> list[int | None]:
    count = everyone.shape[1]
    if (estimator, count) != ("openpose", 25):
        if count not in _LAYOUTS[estimator]:
            raise Unmeasurable(f"a body of {count} points is not one of {estimator}'s known layouts")
        return _LAYOUTS[estimator][count]
    if stated != "auto":
        return _BODY_25 if stated == "body_25" else _COCO
    # The two layouts of 25 points differ in which point, the neck, lies between which two.
    plain, b = _midpoint_error(everyone[:, [1, 2, 5], :2]), _midpoint_error(everyone[:, [17, 5, 6], :2])
    if plain < 0.2 and plain < b:
        return _BODY_25
    if b < 1 and plain > 0.3:
        return _COCO
    raise Unmeasurable("the points could be BODY_25 or BODY_25B: set tremor_type.openpose_layout")


def _midpoint_error(points: np.ndarray) -> float:
    neck, left, right = points.swapaxes(0, 1)
    errors = np.hypot(*(neck - (left + right) / 2).T) / (np.hypot(*(left - right).T) + 1e-6)
    return float(np.nanmedian(errors)) if np.isfinite(errors).any() else np.inf


def _times(clock: float | np.ndarray, frames: int, path: Path) -> np.ndarray:
    if not isinstance(clock, np.ndarray):
        return np.arange(frames) / clock
    if frames > len(clock):
        raise Unmeasurable(f"{path.name} has {frames} frames and the video {len(clock)}: they do not match")
    return clock


def _joints(people: np.ndarray, indices: list[int | None]) -> np.ndarray:
    """The people whose two shoulders were found, with their points in `Joint` order."""
    missing = missing_points(len(people))
    joints = np.stack([missing if index is None else people[:, index] for index in indices], axis=1)
    return joints[(joints[:, SHOULDERS, 2] > 0).all(axis=1)]


def _subject(frames: list[np.ndarray], box: tuple[float, ...] | None) -> np.ndarray:
    """Link people across frames by Hungarian matching of necks, since the ids in files are unreliable.

    The subject is the track that is largest for longest, within the box.
    """
    necks = np.empty((0, 2))
    tracks: list[dict[int, np.ndarray]] = []
    weights: list[float] = []
    for frame, people in enumerate(frames):
        centres = people[:, SHOULDERS, :2].mean(axis=1)
        trunks = np.hypot(*(people[:, HIPS, :2].mean(axis=1) - centres).T)
        widths = np.hypot(*np.diff(people[:, SHOULDERS, :2], axis=1)[:, 0].T)
        sizes = np.fmax(trunks, TRUNK_PER_SHOULDERS * widths) + 1e-6
        distances = np.linalg.norm(centres[:, None] - necks, axis=2) / sizes[:, None]
        pairs = dict(zip(*linear_sum_assignment(np.minimum(distances, 1)), strict=True))
        for person, (joints, neck) in enumerate(zip(people, centres, strict=True)):
            track = pairs.get(person)
            if track is None or distances[person, track] >= 1:
                track, necks = len(tracks), np.vstack([necks, neck])
                tracks.append({})
                weights.append(0)
            necks[track], tracks[track][frame] = neck, joints
            if box is None or ((neck >= box[:2]) & (neck <= np.add(box[:2], box[2:]))).all():
                weights[track] += float(sizes[person] ** 2 * joints[:, 2].mean())
    if not any(weights):
        raise Unmeasurable("no upper body is in view" if box is None else "nobody is in the box")
    subject = missing_points(len(frames), len(Joint))
    # Someone who is always alone can be followed across a cut or a leap.
    alone = box is None and np.mean([len(people) > 1 for people in frames]) < _FALSE_DETECTIONS
    for track in np.argsort(weights, kind="stable")[0 if alone else -1 :]:
        subject[list(tracks[track])] = list(tracks[track].values())
    return subject
