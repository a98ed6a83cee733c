"""One generated clip of known tremor, saved as people bring their videos."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
import pytest

from pdscope.core.errors import Unmeasurable
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tremor.assess import assess
from pdscope.tremor.options import RecordingOptions
from pdscope.video.decode import Video, picture_at
from pdscope.video.frame import Region

HZ, SECONDS, SIZE = 5.3, 3.5, (960, 540)


def film(path, **changes):
    scene = Scene(11, "raised", Tremor(Rhythm(15, HZ)), seconds=SECONDS, camera=Camera(SIZE))
    return render(replace(scene, **changes), path)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Pictures at 60 frames per second, the tremor's true size in pixels, and the place of its wrist."""
    path = tmp_path_factory.mktemp("source") / "clip.mp4"
    hand = film(path, camera=Camera(SIZE, fps=60, crf=14)).hands["left"]
    with av.open(path) as container:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    return pictures, hand.amplitude_px, hand.wrist_px


def save(
    path, pictures, ticks=None, *, codec="libx264", pixels="yuv420p", rate=30, turn=0, flip=False, aspect=1,
    size=None, extras=lambda container: (), muxing=None, **options,
):  # fmt: skip
    """`ticks` are timestamps in sixtieths of a second. `extras` adds streams, and gives their packets."""
    quality = {
        "libx264": {"crf": "16", "preset": "ultrafast"},
        "libvpx-vp9": {"crf": "20", "deadline": "realtime", "cpu-used": "8"},
    }
    quality["libx265"] = quality["libx264"] | {"x265-params": "log-level=none"}
    with av.open(path, "w", options=muxing) as container:
        packets = extras(container)
        stream = container.add_stream(codec, rate, quality.get(codec, {"qmax": "3"}) | options)
        stream.width, stream.height = size or pictures[0].shape[1::-1]
        stream.pix_fmt, stream.codec_context.sample_aspect_ratio = pixels, Fraction(aspect)
        if turn or flip:
            stream.set_display_rotation(turn, hflip=flip)
        if ticks is not None:
            stream.codec_context.time_base = Fraction(1, 60)
        container.mux(list(packets))
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = index if ticks is None else int(ticks[index])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def filmed_at(fps, path, pictures):
    """The clip at another rate, blended from the two nearest pictures."""
    places = np.arange(round(SECONDS * fps)) * 60 / float(fps)
    last = len(pictures) - 1
    blends = (
        cv2.addWeighted(pictures[int(at)], 1 - at % 1, pictures[min(int(at) + 1, last)], at % 1, 0)
        for at in places
    )
    return save(path, blends, rate=fps, size=SIZE)


def woven(pictures):
    frames = pictures[::2].copy()
    frames[:, 1::2] = pictures[1::2, 1::2]
    return frames


def silence(container, seconds=1):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, int(8000 * seconds)), np.float32), "fltp", "mono")
    frame.rate, stream = 8000, container.add_stream("aac", 8000, layout="mono")
    return (packet for each in (frame, None) for packet in stream.encode(each))


def a_phones_tracks(container):
    """Cover art and sound before the video, with a timecode track and a place."""
    container.metadata.update(timecode="10:00:00:00", location="+12.3456+065.4321/")
    cover = container.add_stream("mjpeg", 1, width=64, height=64, pix_fmt="yuvj420p")
    cover.disposition = av.stream.Disposition.attached_pic
    return (*cover.encode(av.VideoFrame(64, 64, "yuvj420p")), *silence(container, SECONDS))


HDR = {"color_primaries": "bt2020", "color_trc": "arib-std-b67", "colorspace": "bt2020nc"}
INTERLACED = {"flags": "+ildct+ilme", "x264-params": "tff=1"}
UNEVEN = np.unique(np.r_[np.cumsum(np.random.default_rng(0).choice([1, 2, 2, 3], 120)).clip(max=209), 0])
VARIANTS = {
    "90.mp4": lambda path, p: save(path, np.rot90(p[::2], -1, (1, 2)), turn=90),
    "180.MOV": lambda path, p: save(path, np.rot90(p[::2], -2, (1, 2)), turn=180),
    "270.mp4": lambda path, p: save(path, np.rot90(p[::2], 1, (1, 2)), turn=-90),
    "flipped by metadata.mov": lambda path, p: save(
        path, np.rot90(p[::2, :, ::-1], -1, (1, 2)), turn=90, flip=True
    ),
    "60 fps.mkv": lambda path, p: save(path, p, rate=60),
    **{
        f"{float(fps):g} fps.mp4": partial(filmed_at, fps)
        for fps in (24, 25, Fraction(30000, 1001), 50, 120, 240)
    },
    "uneven.mp4": lambda path, p: save(path, p[UNEVEN], UNEVEN),
    "false rate and late start.mkv": lambda path, p: save(path, p[::2], 600 + 2 * np.arange(105), rate=1000),
    "edit list.mp4": lambda path, p: save(path, [*p[:24:2] // 9, *p[::2]], np.arange(-24, 210, 2)),
    "no stated length.mkv": lambda path, p: save(path, p[::2], muxing={"live": "1"}),
    "other tracks.mp4": lambda path, p: save(path, p[::2], extras=a_phones_tracks),
    "10-bit hdr hevc.mov": lambda path, p: save(path, p[::2], codec="libx265", pixels="yuv420p10le", **HDR),
    "a $name, 'é' \"{x}\" %d:1.Mp4": lambda path, p: save(path, p[::2]),
    "vp9.webm": lambda path, p: save(path, p[::2], codec="libvpx-vp9"),
    "odd size mjpeg.avi": lambda path, p: save(path, p[::2, :-1, :-3], codec="mjpeg", pixels="yuvj444p"),
    "b-frames.avi": lambda path, p: save(path, p[::2], bf="2"),
    "interlaced.MTS": lambda path, p: save(path, woven(p), **INTERLACED),
    "interlaced 4-2-2.mov": lambda path, p: save(path, woven(p), pixels="yuv422p", **INTERLACED),
    "wide pixels.mp4": lambda path, p: save(path, [cv2.resize(f, (720, 540)) for f in p[::2]], aspect="4/3"),
}


def assert_true_to(found, amplitude_px, side="left"):
    hand = found.hands[side]
    assert hand.frequency_hz == pytest.approx(HZ, abs=0.04), found
    assert hand.amplitude_px == pytest.approx(amplitude_px, rel=0.08)
    assert found.duration_s == pytest.approx(SECONDS, abs=0.05)


@pytest.fixture(scope="module")
def clean(source, tmp_path_factory):
    return assess(save(tmp_path_factory.mktemp("clean") / "clean.mp4", source[0][::2]), threads=1)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_files_result(name, source, clean, tmp_path):
    found = assess(VARIANTS[name](tmp_path / name, source[0]), threads=1)
    assert_true_to(found, source[1])
    assert found.hands["left"].amplitude_cm == pytest.approx(clean.hands["left"].amplitude_cm, rel=0.1)
    assert found.hands["right"].rating == 0
    assert found.warnings == [] or name == "uneven.mp4"


def test_4k_gives_the_same_centimetres(source, clean, tmp_path):
    large = (cv2.resize(picture, None, fx=4, fy=4) for picture in source[0][::2])
    found = assess(save(tmp_path / "4k.mp4", large, size=(3840, 2160)), threads=1)
    assert_true_to(found, 4 * source[1])
    assert found.hands["left"].amplitude_cm == pytest.approx(clean.hands["left"].amplitude_cm, rel=0.1)


def test_at_15_fps_a_frequency_is_missing_and_both_readings_are_named(source, tmp_path):
    hand = assess(save(tmp_path / "15.mp4", source[0][::4], rate=15), threads=1).hands["left"]
    assert (hand.tremor, hand.frequency_hz) == (True, None)
    assert "5.3 Hz and 9.7 Hz" in hand.reason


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


@pytest.mark.parametrize(
    "changes",
    [
        {"face": "blurred", "bystander": True},
        {"face": "boxed", "hips_in_view": False},
    ],
    ids=str,
)
def test_a_clinics_usual_scene_is_measured(changes, tmp_path):
    truth = film(tmp_path / "scene.mp4", **changes)
    found = assess(tmp_path / "scene.mp4", threads=1)
    assert_true_to(found, truth.hands["left"].amplitude_px)
    assert found.px_per_cm == pytest.approx(truth.px_per_cm, rel=0.25)
    assert found.hands["right"].rating == 0


def test_a_box_picks_one_of_two_people(source, tmp_path):
    middles = source[0][::2, :, 210:750]
    both = save(tmp_path / "two.mp4", [np.hstack([middles[0], each]) for each in middles])
    assert_true_to(assess(both, RecordingOptions(box=(540, 0, 540, 540))), source[1])
    assert assess(both, RecordingOptions(box=(0, 0, 540, 540))).hands["left"].rating == 0
    assert any("several people" in warning for warning in assess(both).warnings)


def test_a_jump_of_the_subject_is_flagged(source, tmp_path):
    moved = [np.roll(each, -150 if at < 40 else 200, axis=1) for at, each in enumerate(source[0][::2])]
    assert any("jumped" in warning for warning in assess(save(tmp_path / "jump.mp4", moved)).warnings)


def test_a_hand_alone_is_measured_by_its_own_size(source, clean, tmp_path):
    x, y = np.round(source[2]).astype(int)
    close = [cv2.resize(each[y - 110 : y + 40, x - 70 : x + 70], None, fx=4, fy=4) for each in source[0][::2]]
    found = assess(save(tmp_path / "hand.mp4", close))
    (side,) = (side for side, hand in found.hands.items() if hand.status == "ok")
    assert_true_to(found, 4 * source[1], side)
    assert found.scale_source.startswith("hand")
    assert found.hands[side].amplitude_cm == pytest.approx(clean.hands["left"].amplitude_cm, rel=0.3)


def test_a_distant_subject_is_measured(source, clean, tmp_path):
    halves = (cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in source[0][::2])
    far = (
        cv2.copyMakeBorder(each, 450, 360, 600, 840, cv2.BORDER_CONSTANT, value=(170,) * 3) for each in halves
    )
    found = assess(save(tmp_path / "far.mp4", far, size=(1920, 1080)))
    assert_true_to(found, source[1] / 2)
    assert found.hands["left"].amplitude_cm == pytest.approx(clean.hands["left"].amplitude_cm, rel=0.2)


@pytest.mark.parametrize("depth", [0.05, 0.12])
def test_a_lamp_that_flickers_in_the_band_is_not_tremor(depth, source, tmp_path):
    gains = 1 + depth * np.sin(2 * np.pi * 10 * np.arange(105) / 30)  # 100 Hz, filmed at 30 fps
    lit = [cv2.convertScaleAbs(each, alpha=gain) for each, gain in zip(source[0][::2], gains, strict=True)]
    found = assess(save(tmp_path / "lamp.mp4", lit))
    assert_true_to(found, source[1])
    assert (found.hands["right"].tremor, found.hands["right"].rating) == (False, 0)


def test_a_picture_is_upright(source, tmp_path):
    turned = save(tmp_path / "turned.mp4", np.rot90(source[0][:4], -1, (1, 2)), turn=90)
    assert np.abs(picture_at(turned, 0).astype(int) - source[0][0]).mean() < 10


@pytest.mark.parametrize("turn", [0, 90, 180, -90])
def test_a_picture_is_mirrored_as_a_player_would(turn, source, tmp_path):
    stored = np.rot90(source[0][:4, :, ::-1], -turn // 90, (1, 2))
    flipped = save(tmp_path / "flipped.mp4", stored, turn=turn, flip=True)
    assert np.abs(picture_at(flipped, 0).astype(int) - source[0][0]).mean() < 10


NOISE = np.random.default_rng(0).integers(256, size=(1, 64, 64, 3), dtype=np.uint8)
SLIDING = np.concatenate([np.roll(NOISE, shift, axis=2) for shift in range(120)])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"b.{kind}", {"bf": "3"}) for kind in ("mp4", "mkv", "mts", "avi")),
        ("open.mp4", {"bf": "3", "x264-params": "open-gop=1"}),
        ("hevc.mov", {"codec": "libx265"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
    ],
)
def test_a_late_start_skips_decoding_and_changes_no_frame(name, options, tmp_path):
    video = Video(save(tmp_path / name, SLIDING, g="20", **options))

    def pictures(**start):
        return {f.time_s: f.luma(Region(0, 0, 64, 64)).tobytes() for f in video.frames(**start)}

    every = pictures()
    assert list(every) == pytest.approx(np.arange(120) / 30, abs=0.001)
    for start in (0.01, 1.3, 2, 3.1, 9):
        late = pictures(from_s=start)
        assert late.items() <= every.items()
        assert late.keys() >= {time for time in every if time >= start} | {max(every)}
        assert min(late) > min(start, 4) - 1 or name == "b.avi"


@pytest.mark.parametrize("kind", ["mp4", "mkv", "mts", "avi"])
def test_any_damage_gives_frames_in_order_or_a_cause(kind, tmp_path):
    path, rng = tmp_path / f"clip.{kind}", np.random.default_rng(1)
    whole = np.frombuffer(save(path, SLIDING[:20], crf="45").read_bytes(), np.uint8)
    for _ in range(60):
        damaged = whole[: rng.integers(1, 3 * len(whole))].copy()
        damaged[rng.integers(len(damaged), size=rng.integers(30))] = rng.integers(256)
        path.write_bytes(damaged.tobytes())
        with suppress(Unmeasurable):
            assert (np.diff([frame.time_s for frame in Video(path).frames()]) > 0).all()


def sound(path, _):
    with av.open(path, "w") as container:
        container.mux(list(silence(container)))


def three_hours(path, **options):
    return save(path, SLIDING[:40], np.r_[0:78:2, 3 * 3600 * 60], g="10", **options)


def test_a_video_past_the_limit_is_refused_before_any_decoding(tmp_path):
    with pytest.raises(Unmeasurable, match="limit of 2 hours"):
        Video(three_hours(tmp_path / "long.mp4"))
    assert Video(save(tmp_path / "late.mkv", SLIDING[:30], 10**6 + np.arange(30))).stated_duration_s < 1


UNUSABLE = {
    "empty.mp4": (lambda path, p: path.touch(), "empty"),
    "text.mp4": (lambda path, p: path.write_text("not a video"), "not a video"),
    "cut.mp4": (lambda path, p: path.write_bytes(save(path, p[:30]).read_bytes()[:9000]), "cut short"),
    "photo.jpg": (lambda path, p: cv2.imwrite(str(path), p[0]), "single picture"),
    "sound.m4a": (sound, "no video"),
    "wall.mp4": (lambda path, p: save(path, np.full_like(p[:70], 180)), "nobody is in view"),
    "endless.mkv": (lambda path, p: three_hours(path, muxing={"live": "1"}), "limit of 2 hours"),
    "huge.mp4": (lambda path, p: save(path, p[:2], size=(8200, 64)), "8200 x 64 pixels"),
    "tiny.mp4": (lambda path, p: save(path, p[:70], size=(32, 18)), "32 x 18 pixels"),
    "smallest.mp4": (lambda path, p: save(path, SLIDING[:70]), "nobody is in view"),
    "12 fps.mp4": (lambda path, p: save(path, p[::5], rate=12), "Nyquist"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_file_fails_with_its_cause(name, source, tmp_path):
    write, cause = UNUSABLE[name]
    write(tmp_path / name, source[0])
    found = assess(tmp_path / name)
    assert found.status == "failed" and cause in found.reason
    assert [hand.rating for hand in found.hands.values()] == [None, None]
