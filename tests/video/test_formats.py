"""One generated clip of known tremor, saved as people bring their videos."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tremor.assess import assess
from pdscope.tremor.options import RecordingOptions
from pdscope.video.decode import picture_at

HZ, SECONDS = 5.3, 3.5


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Pictures at 60 frames per second, and the tremor's true size in pixels."""
    path, camera = tmp_path_factory.mktemp("source") / "clip.mp4", Camera((960, 540), fps=60, crf=14)
    truth = render(Scene(11, "raised", Tremor(Rhythm(15, HZ)), seconds=SECONDS, camera=camera), path)
    with av.open(path) as container:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    return pictures, truth.hands["left"].amplitude_px


def save(
    path, pictures, ticks=None, *, codec="libx264", pixels="yuv420p", rate=30, turn=0, aspect=1, **options
):
    """`ticks` are timestamps in sixtieths of a second."""
    quality = {
        "libx264": {"crf": "16", "preset": "ultrafast"},
        "libvpx-vp9": {"crf": "20", "deadline": "realtime"},
    }
    quality["libx265"] = quality["libx264"] | {"x265-params": "log-level=none"}
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, quality.get(codec, {"qmax": "3"}) | options)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.codec_context.sample_aspect_ratio = pixels, Fraction(aspect)
        if turn:
            stream.set_display_rotation(turn)
        if ticks is not None:
            stream.codec_context.time_base = Fraction(1, 60)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = index if ticks is None else int(ticks[index])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def woven(pictures):
    frames = pictures[::2].copy()
    frames[:, 1::2] = pictures[1::2, 1::2]
    return frames


UNEVEN = np.unique(np.r_[np.cumsum(np.random.default_rng(0).choice([1, 2, 2, 3], 120)).clip(max=209), 0])
VARIANTS = {
    "90.mp4": lambda path, p: save(path, np.rot90(p[::2], -1, (1, 2)), turn=90),
    "180.MOV": lambda path, p: save(path, np.rot90(p[::2], -2, (1, 2)), turn=180),
    "270.mp4": lambda path, p: save(path, np.rot90(p[::2], 1, (1, 2)), turn=-90),
    "60 fps.mkv": lambda path, p: save(path, p, rate=60),
    "uneven.mp4": lambda path, p: save(path, p[UNEVEN], UNEVEN),
    "false rate and late start.mkv": lambda path, p: save(path, p[::2], 600 + 2 * np.arange(105), rate=1000),
    "10-bit hevc.mov": lambda path, p: save(path, p[::2], codec="libx265", pixels="yuv420p10le"),
    "vp9.webm": lambda path, p: save(path, p[::2], codec="libvpx-vp9"),
    "odd size mjpeg.avi": lambda path, p: save(path, p[::2, :-1, :-3], codec="mjpeg", pixels="yuvj444p"),
    "b-frames.avi": lambda path, p: save(path, p[::2], bf="2"),
    "interlaced.MTS": lambda path, p: save(path, woven(p), flags="+ildct+ilme", **{"x264-params": "tff=1"}),
    "wide pixels.mp4": lambda path, p: save(path, [cv2.resize(f, (720, 540)) for f in p[::2]], aspect="4/3"),
}


def assert_true_to(found, amplitude_px, side="left"):
    hand = found.hands[side]
    assert hand.frequency_hz == pytest.approx(HZ, abs=0.04), found
    assert hand.amplitude_px == pytest.approx(amplitude_px, rel=0.08)
    assert found.duration_s == pytest.approx(SECONDS, abs=0.05)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_files_result(name, source, tmp_path):
    assert_true_to(assess(VARIANTS[name](tmp_path / name, source[0]), threads=1), source[1])


def test_slow_motion_is_restored_to_real_time(source, tmp_path):
    found = assess(save(tmp_path / "slow.mp4", source[0]), RecordingOptions(capture_fps=60, start=1, end=6))
    assert_true_to(found, source[1])
    assert (found.fps, found.hands["left"].start_s, found.hands["left"].end_s) == (60, 1, 6)


def test_a_mirrored_selfie_keeps_the_patients_own_sides(source, tmp_path):
    selfie = save(tmp_path / "selfie.mp4", source[0][::2, :, ::-1])
    assert_true_to(assess(selfie, RecordingOptions(mirrored=True)), source[1])


def test_dropped_frames_are_bridged_and_reported(source, tmp_path):
    ticks = np.delete(np.arange(0, 210, 2), [20, 50, 51])
    found = assess(save(tmp_path / "drops.mp4", source[0][ticks], ticks))
    assert_true_to(found, source[1])
    assert any("missing in 2 places" in warning for warning in found.warnings)


def test_a_picture_is_upright(source, tmp_path):
    turned = save(tmp_path / "turned.mp4", np.rot90(source[0][:4], -1, (1, 2)), turn=90)
    assert np.abs(picture_at(turned, 0).astype(int) - source[0][0]).mean() < 10


def sound(path, _):
    with av.open(path, "w") as container:
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.rate, stream = 8000, container.add_stream("aac", 8000)
        container.mux([*stream.encode(frame), *stream.encode()])


UNUSABLE = {
    "empty.mp4": (lambda path, p: path.touch(), "empty"),
    "text.mp4": (lambda path, p: path.write_text("not a video"), "not a video"),
    "cut.mp4": (lambda path, p: path.write_bytes(save(path, p[:30]).read_bytes()[:9000]), "cut short"),
    "photo.jpg": (lambda path, p: cv2.imwrite(str(path), p[0]), "single picture"),
    "sound.m4a": (sound, "no video"),
    "wall.mp4": (lambda path, p: save(path, np.full_like(p[:70], 180)), "nobody is in view"),
    "12 fps.mp4": (lambda path, p: save(path, p[::5], rate=12), "Nyquist"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_file_fails_with_its_cause(name, source, tmp_path):
    write, cause = UNUSABLE[name]
    write(tmp_path / name, source[0])
    found = assess(tmp_path / name)
    assert found.status == "failed" and cause in found.reason
    assert [hand.rating for hand in found.hands.values()] == [None, None]
