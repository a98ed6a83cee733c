import subprocess
import sys
import weakref

import av
import numpy as np
import pytest

from pdscope.core.errors import InputError, Unmeasurable
from pdscope.video.encode import magnify, write_magnified
from pdscope.video.magnification import Magnification
from pdscope.video.magnify import Picture, magnify_pictures

SIDE, WAVELENGTH = 128, 64
X = np.arange(SIDE)


def stripes(shift_px):
    return np.tile(128 + 70 * np.sin(2 * np.pi * (X - shift_px) / WAVELENGTH), (SIDE, 1))


def block(shift_px):
    return np.tile(60 + 120 * np.clip(16.5 - np.abs(X - 64 - shift_px), 0, 1), (SIDE, 1))


def filmed(draw, times, px, hz):
    rng, chroma = np.random.default_rng(0), np.full((2, SIDE // 2, SIDE // 2), 128, np.uint8)
    lumas = [draw(px * np.sin(2 * np.pi * hz * t)) + rng.random((SIDE, SIDE)) for t in times]
    return [Picture(t, luma.astype(np.uint8), chroma) for t, luma in zip(times, lumas, strict=True)]


def shifts(lumas):
    """Of the stripes, from their phase in the middle of the picture."""
    middle = slice(32, 96)
    phases = [
        luma[middle, middle].mean(axis=0) @ np.exp(2j * np.pi * X[middle] / WAVELENGTH) for luma in lumas
    ]
    return np.angle(np.array(phases) / 1j) * WAVELENGTH / (2 * np.pi)


def response(times, moved, hz):
    """The size in phase with the input, the size of all else, and the strongest frequency."""
    kept = (times > 1) & (times < times[-1] - 1)
    times, moved = times[kept], moved[kept] - moved[kept].mean()
    wave = np.sin(2 * np.pi * hz * times)
    size = wave @ moved / (wave @ wave)
    every = np.arange(0.5, 14, 0.01)
    strongest = every[np.abs(np.exp(2j * np.pi * np.outer(every, times)) @ moved).argmax()]
    return size, np.std(moved - size * wave), strongest


def magnified_sine(hz, fps=30, times=None, **settings):
    times = np.arange(5 * fps) / fps if times is None else times
    pictures = filmed(stripes, times, 0.2, hz)
    output = list(magnify_pictures(lambda: pictures, fps, Magnification(**settings)))
    assert [each.time_s for each in output] == list(times)
    size, rest, strongest = response(times, shifts(each.luma for each in output), hz)
    return size / 0.2, rest / size, strongest


@pytest.mark.parametrize(("hz", "fps"), [(3.5, 30), (5, 30), (6.5, 30), (5, 15), (5, 60), (6, 120)])
def test_a_sine_in_the_band_grows_by_the_gain_and_keeps_its_frequency_and_phase(hz, fps):
    gain, rest, strongest = magnified_sine(hz, fps)
    assert gain == pytest.approx(5, rel=0.12)
    assert rest < 0.05
    assert strongest == pytest.approx(hz, abs=0.05)


@pytest.mark.parametrize("hz", [0.7, 1.5, 9, 12])
def test_a_sine_outside_the_band_is_left_as_it_is(hz):
    gain, _, strongest = magnified_sine(hz)
    assert gain == pytest.approx(1, abs=0.2)
    assert strongest == pytest.approx(hz, abs=0.1)


def test_band_and_gain_are_settings():
    assert magnified_sine(10, band=(8, 12), gain=9)[0] == pytest.approx(10, rel=0.12)
    assert magnified_sine(5, band=(8, 12), gain=9)[0] == pytest.approx(1, abs=0.3)


def test_dropped_frames_do_not_change_the_frequency():
    times = np.delete(np.arange(150), [40, 71, 72, 100]) / 30
    gain, _, strongest = magnified_sine(5, times=times)
    assert (gain, strongest) == (pytest.approx(5, rel=0.15), pytest.approx(5, abs=0.05))


@pytest.mark.parametrize(("first", "later"), [(30, 15), (30, 20), (15, 30), (30, 60), (60, 30)])
def test_the_gain_holds_after_the_rate_has_changed(first, later):
    times = np.arange(5 * later) / later
    assert magnified_sine(5, first, times)[0] == pytest.approx(5, rel=0.12)
    assert magnified_sine(1.5, first, times)[0] == pytest.approx(1, abs=0.3)


def test_a_still_picture_stays_as_it_is_from_the_first_frame_to_the_last():
    still = filmed(block, [0], 0, 5)[0]
    output = magnify_pictures(lambda: (still._replace(time_s=n / 30) for n in range(60)), 30, Magnification())
    assert all((each.luma == still.luma).all() for each in output)


@pytest.mark.parametrize("fps", [30, 120])
def test_pictures_are_not_kept(fps):
    still, lumas = filmed(block, [0], 0, 5)[0], []

    def read():
        for number in range(150):
            picture = Picture(number / fps, still.luma.copy(), still.chroma)
            lumas.append(weakref.ref(picture.luma))
            yield picture

    assert (
        max(sum(each() is not None for each in lumas) for _ in magnify_pictures(read, fps, Magnification()))
        < 3
    )


def test_large_tremor_stays_whole():
    pictures = filmed(block, np.arange(90) / 30, 20, 5.3)
    output = np.array([each.luma for each in magnify_pictures(lambda: pictures, 30, Magnification())], float)
    # With the gain unbounded, the block's edges turn to black and white bars.
    assert np.abs(output - [each.luma for each in pictures])[15:].max() < 40


def test_a_rate_below_twice_the_band_is_refused():
    with pytest.raises(Unmeasurable, match=r"Nyquist limit is then 7\.5 Hz"):
        magnify_pictures(list, 15, Magnification(band=(4, 9)))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("magnify") / "in.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "0", "preset": "ultrafast"})
        stream.width = stream.height = SIDE
        for picture in filmed(stripes, np.arange(120) / 30, 0.2, 5):
            container.mux(stream.encode(picture.packed()))
        container.mux(stream.encode())
    return path


def command(*arguments):
    words = [sys.executable, "-m", "pdscope.cli", "magnify", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True)


def test_the_command_writes_plain_h264_in_which_the_motion_is_magnified(video, tmp_path):
    assert command(video, tmp_path / "out.mp4", "--gain", 6).returncode == 0
    with av.open(tmp_path / "out.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        frames = list(container.decode(video=0))
    times = np.array([frame.time for frame in frames])
    assert times == pytest.approx(np.arange(120) / 30, abs=1e-4)
    size, _, strongest = response(times, shifts(frame.to_ndarray()[:SIDE] for frame in frames), 5)
    assert (size, strongest) == (pytest.approx(7 * 0.2, rel=0.15), pytest.approx(5, abs=0.05))


def test_the_bytes_do_not_depend_on_the_threads(video, tmp_path):
    for threads in 1, 3:
        write_magnified(video, tmp_path / f"{threads}.mp4", Magnification(), threads=threads)
    assert (tmp_path / "1.mp4").read_bytes() == (tmp_path / "3.mp4").read_bytes()


def test_the_command_overwrites_no_other_video_and_leaves_nothing_after_a_refusal(video, tmp_path):
    other = tmp_path / "other.mp4"
    other.write_bytes(video.read_bytes())
    refusals = {
        "is the video itself": (other, other, "--force"),
        "is not a magnified copy": (video, other),
        "Nyquist": (video, tmp_path / "new.mp4", "--band", 10, 20),
    }
    for message, arguments in refusals.items():
        done = command(*arguments)
        assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == [other] and other.read_bytes() == video.read_bytes()


def test_the_function_takes_text_paths_and_replaces_another_file_only_by_force(video, tmp_path):
    output, done = tmp_path / "out.mp4", []
    output.write_text("notes")
    with pytest.raises(InputError, match="not a magnified copy"):
        magnify(str(video), str(output))
    frames = magnify(str(video), str(output), force=True, progress=done.append)
    with av.open(output) as container:
        assert frames == len(list(container.decode(video=0))) == len(done)
    assert done == sorted(done) and done[-1] > 0.95


def test_a_result_is_replaced_only_by_another_of_the_same_video(video, tmp_path):
    other, output = tmp_path / "other.mp4", tmp_path / "out.mp4"
    write_magnified(video, other, Magnification(gain=0))
    write_magnified(video, output, Magnification(gain=1))
    before = output.read_bytes()
    assert "--force" in command(other, output).stderr and output.read_bytes() == before
    assert command(video, output).returncode == 0 and output.read_bytes() != before


def test_a_turned_video_of_odd_size_and_uneven_rate_is_shown_as_it_was(tmp_path):
    times = np.cumsum([0] + [3] * 10 + [5] * 10)
    stored = np.add.outer(np.arange(99), np.arange(131)).astype(np.uint8)
    with av.open(tmp_path / "in.mp4", "w") as container:
        stream = container.add_stream("libx264", 100, {"crf": "0", "preset": "ultrafast"})
        stream.height, stream.width, stream.pix_fmt = *stored.shape, "yuv444p"
        stream.set_display_rotation(90)
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.dstack([stored, stored // 2, 255 - stored]), "rgb24")
            frame.pts = int(time)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    write_magnified(tmp_path / "in.mp4", tmp_path / "out.mp4", Magnification())
    with av.open(tmp_path / "out.mp4") as container:
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(times / 100, abs=1e-4)
    upright = np.rot90(np.dstack([stored, stored // 2, 255 - stored]))[:130, :98].astype(int)
    assert frames[5].rotation == 0 and np.abs(frames[5].to_ndarray(format="rgb24") - upright).mean() < 3
