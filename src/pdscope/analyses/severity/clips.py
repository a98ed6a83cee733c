"""The crop rule (Table 4): a square on each wrist while its posture is held, and the clips' stored form."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from pdscope.analyses.severity.contract import Clip
from pdscope.analyses.severity.settings import CropSettings
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.sides import SIDES, Side
from pdscope.pose.skeleton import ARMS, HIPS, SHOULDERS, Skeleton
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import HandAssessment
from pdscope.tremor.scale import SHOULDERS_CM, TRUNK_CM
from pdscope.video.crop import Square, cut_clips
from pdscope.video.decode import Video

FORMAT_VERSION = 1
_FEWEST_FRAMES = 16
_ROUNDING_S = 0.006  # of the times that a measurement reports

Clips = Mapping[Side, np.ndarray | str]  # each hand's clip, or why it has none


def hand_clips(
    video: Path,
    tracks: Tracks,
    options: RecordingOptions,
    measurement: MeasurementSettings,
    settings: CropSettings,
    threads: int = 1,
) -> Clips:
    """Both hands' clips. The time window is the one that `assess` finds, or is given."""
    clips: dict[Side, np.ndarray | str] = {}
    squares = {}
    for side, hand in measure(tracks, video.name, options, measurement).hands.items():
        try:
            squares[side] = square_of(tracks, SIDES[SIDES.index(side) ^ options.mirrored], hand, settings)
        except Unmeasurable as reason:
            clips[side] = str(reason)
    if squares:
        cut = cut_clips(Video(video, options.capture_fps), list(squares.values()), settings.fps, threads)
        for side, clip in zip(squares, cut, strict=True):
            upright = np.ascontiguousarray(clip[:, :, ::-1]) if options.mirrored else clip
            clips[side] = upright if len(clip) >= _FEWEST_FRAMES else f"only {len(clip)} frames to judge by"
    return {side: clips[side] for side in SIDES}


def square_of(tracks: Tracks, side: Side, hand: HandAssessment, settings: CropSettings) -> Square:
    """A square of so many mean spine lengths, on the median wrist. `side` is as the picture shows it."""
    if hand.start_s is None or hand.end_s is None:
        raise Unmeasurable(hand.reason)
    start, end = hand.start_s - _ROUNDING_S, hand.end_s + _ROUNDING_S
    bodies = [Skeleton(body[:, :2], body[:, 2]) for body in tracks.body]
    keys = np.flatnonzero([body.shows(SHOULDERS) for body in bodies])
    if not len(keys):
        raise Unmeasurable("the trunk is not in view, and the crop is sized by it")
    outside = np.maximum(np.abs(tracks.key_time_s[keys] - (start + end) / 2) - (end - start) / 2, 0)
    keys = keys[outside == outside.min()]  # those in the window, or else the nearest
    spines = [_spine_px(bodies[key]) for key in keys]

    def camera(time_s: np.ndarray) -> np.ndarray:
        shake = np.nan_to_num(tracks.shake) * settings.follow_camera
        return np.column_stack([np.interp(time_s, tracks.time_s, axis) for axis in shake.T])

    wrists = tracks.body[keys, ARMS[side][2], :2] - camera(tracks.key_time_s[keys])
    time_s = np.concatenate([[start], tracks.time_s[(tracks.time_s > start) & (tracks.time_s < end)], [end]])
    centre = np.median(wrists, axis=0) + camera(time_s)
    return Square(time_s, centre, settings.spine_lengths * float(np.mean(spines)))


def _spine_px(body: Skeleton) -> float:
    return body.trunk_px if body.shows(HIPS) else body.shoulders_px * TRUNK_CM / SHOULDERS_CM


def save_clips(clips: Clips, path: Path) -> None:
    arrays = {str(side): clip for side, clip in clips.items() if not isinstance(clip, str)}
    reasons = {side: clip for side, clip in clips.items() if isinstance(clip, str)}
    path.write_bytes(save(arrays, {"pdscope": json.dumps({"version": FORMAT_VERSION, "reasons": reasons})}))


def stored_clip(path: Path, side: Side) -> Clip:
    """A hand's clip, which stays on disk. Raises Unmeasurable if it has none."""
    with safe_open(path, "np") as file:
        notes = json.loads(file.metadata()["pdscope"])
        if notes["version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later pdscope: upgrade to read it")
        if reason := notes["reasons"].get(side):
            raise Unmeasurable(reason)
        frames = file.get_slice(side).get_shape()[0]

    def read(stretch: slice) -> np.ndarray:
        with safe_open(path, "np") as file:
            return file.get_slice(side)[slice(*stretch.indices(frames)[:2])]

    return Clip(frames, read)
