import av
import numpy as np
import pytest

from pdscope.video.crop import Square, at_rate, cut_clips
from pdscope.video.decode import Video


def film(path, fps, across):
    """A bright blob at `across(time)`, 160."""
    y, x = np.mgrid[:320, :320]
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1", fps, width=320, height=320, pix_fmt="yuv420p")
        for time in np.arange(fps + 1) / fps:
            blob = 250 * np.exp(-((x - across(time)) ** 2 + (y - 160) ** 2) / 800)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(blob.round().astype(np.uint8), "gray")))
        file.mux(stream.encode())
    return Video(path)


def centres(clip):
    mass = (clip[..., 1] - 16.0).clip(0).sum(1)
    return mass @ np.arange(32) / mass.sum(1)


@pytest.mark.parametrize("fps", [24, 60])
def test_a_twentieth_of_a_pixel_survives_at_one_rate(tmp_path, fps):
    video = film(tmp_path / "v.mkv", fps, lambda time: 160 + 0.3 * np.sin(2 * np.pi * 5 * time))
    (clip,) = cut_clips(video, [Square(np.array([0, 1.0]), np.full((2, 2), 160.0), 192)], 30)
    assert clip.shape == (31, 32, 32, 3)
    swing, middle = np.polyfit(np.sin(2 * np.pi * 5 * np.arange(31) / 30), centres(clip), 1)
    assert swing == pytest.approx(0.05, rel=0.1)
    assert middle == pytest.approx(15.5, abs=0.02)  # half a pixel of the video would be 0.08


def test_a_square_that_follows_the_camera_holds_the_picture_still_even_at_the_edge(tmp_path):
    video = film(tmp_path / "v.mkv", 30, lambda time: 220 + 17 * time)
    (clip,) = cut_clips(video, [Square(np.array([0, 1.0]), np.array([[220, 160], [237, 160]]), 192)], 30)
    assert np.abs(centres(clip) - 15.5).max() < 0.03


def test_a_long_gap_is_left_out():
    time_s = np.delete(np.arange(60), np.s_[20:40]) / 30
    clip = at_rate(time_s, [np.full((32, 32, 3), round(30 * time), np.uint8) for time in time_s], 30)
    assert set(range(20)) | set(range(41, 60)) <= set(clip[:, 0, 0, 0]) <= {*range(20), *range(40, 60)}
