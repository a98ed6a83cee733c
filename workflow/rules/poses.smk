# The subject's pose in every frame, from any estimator (docs/poses.md, docs/magnification.md).
from pdscope.study.steps.poses import (
    AlphaPose,
    MagnifiedPoses,
    Magnify,
    MagnifyTemporarily,
    Poses,
    ReadPoses,
)


rule all_poses:
    """The poses from original videos, which severity and tremor type share."""
    input:
        stage("poses"),


rule poses:
    """Run MediaPipe Pose on every frame of each video. Up to 16 videos share a job."""
    input:
        video=made_by("demo_cohort"),
    output:
        "results/store/poses/poses/{key}.npz",
    log:
        "results/logs/poses/{key}.log",
    priority: 1
    run:
        run_step(Poses, wildcards, log, threads)


rule magnified_poses:
    """Magnify each video in memory, and run MediaPipe Pose on every frame. Up to 16 videos share a job."""
    input:
        video=made_by("demo_cohort"),
    output:
        "results/store/tremor_type/magnified_poses/{key}.npz",
    log:
        "results/logs/magnified_poses/{key}.log",
    priority: 1
    run:
        run_step(MagnifiedPoses, wildcards, log, threads)


rule magnify:
    """Write a whole video magnified, with `tremor_type.keep_magnified`."""
    input:
        video=made_by("demo_cohort"),
    output:
        "results/store/tremor_type/magnify/{key}.mp4",
    log:
        "results/logs/magnify/{key}.log",
    run:
        run_step(Magnify, wildcards, log, threads)


rule magnify_temporarily:
    """Write a whole video magnified, until AlphaPose has read it."""
    input:
        video=made_by("demo_cohort"),
    output:
        temp("results/store/temporary/magnify_temporarily/{key}.mp4"),
    log:
        "results/logs/magnify_temporarily/{key}.log",
    run:
        run_step(MagnifyTemporarily, wildcards, log, threads)


rule alphapose:
    """Run the user's AlphaPose, with the Python of its own environment, on an original or magnified video."""
    input:
        video=made_by("demo_cohort", "magnify", "magnify_temporarily"),
    output:
        "results/store/tremor_type/alphapose/{key}.json",
    log:
        "results/logs/alphapose/{key}.log",
    threads: 4
    run:
        run_step(AlphaPose, wildcards, log, threads)


rule read_poses:
    """Read the pose files that AlphaPose wrote, or that the sheet names. Up to 16 recordings share a job."""
    input:
        file=made_by("alphapose"),
        video=made_by("demo_cohort"),
    output:
        "results/store/tremor_type/read_poses/{key}.npz",
    log:
        "results/logs/read_poses/{key}.log",
    run:
        run_step(ReadPoses, wildcards, log, threads)
