"""Jobs keep to their threads, and a batch does not gather them."""

import json

import av
import numpy as np
import psutil

from pdscope.pose.estimate import estimate_poses
from pdscope.video.decode import Video
from pdscope.video.options import TrackingOptions

PROBE = """
import json, cv2, numba, scipy.linalg, threadpoolctl, torch
pools = {each["filepath"]: each["num_threads"] for each in threadpoolctl.threadpool_info()}
pools |= {"cv2": cv2.getNumThreads(), "numba": numba.get_num_threads(), "torch": torch.get_num_threads()}
json.dump(pools, open(snakemake.output[0], "w"))
"""


def test_a_job_of_one_thread_finds_every_pool_limited_to_one(new_study):
    study = new_study()
    (study.path / "probe.py").write_text(PROBE)
    with (study.path / "Snakefile").open("a") as rules:
        rules.write("rule probe:\n    output: 'pools.json'\n    script: 'probe.py'\n")
    study.run("env", "OMP_NUM_THREADS=4", "NUMBA_NUM_THREADS=4", "snakemake", "--cores", "4", "pools.json")
    pools = json.loads(study.read("pools.json"))
    assert len(pools) > 3 and set(pools.values()) == {1}, pools


def test_ffmpeg_starts_no_thread_to_decode_and_convert_ten_bits(tmp_path):
    with av.open(tmp_path / "hdr.mp4", "w") as file:
        stream = file.add_stream("libx264", 30, width=640, height=360, pix_fmt="yuv420p10le")
        for picture in *[av.VideoFrame.from_ndarray(np.zeros((360, 640, 3), np.uint8))] * 5, None:
            file.mux(stream.encode(picture))
    process = psutil.Process()
    before = process.num_threads()
    assert max(process.num_threads() for _ in Video(tmp_path / "hdr.mp4").frames(1)) <= before


def test_finding_poses_leaves_no_model_behind(film, tmp_path):
    film(tmp_path / "a.mp4", 10, 5)
    counts = []
    for _ in range(4):
        estimate_poses(tmp_path / "a.mp4", TrackingOptions(end=0.2))
        counts.append(psutil.Process().num_threads())
    assert counts[-1] <= counts[0] + 1  # one may still be ending
