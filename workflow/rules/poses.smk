from pdscope.study.poses import ALPHAPOSE, KEPT_VIDEOS, PASSING_VIDEOS

KEEP = settings.tremor_type.keep_magnified
MAGNIFIED = (KEPT_VIDEOS if KEEP else PASSING_VIDEOS) / "{key}.mp4"


wildcard_constraints:
    shown="original|[0-9a-f]{20}",


# Find the subject's pose in every frame of each video, which is magnified on the way if asked.
use rule track as poses with:
    output:
        touch(BATCHES / "{batch}.poses"),
    log:
        LOGS / "poses" / "{batch}.log",


# Read the pose files that the sheet names, or that AlphaPose wrote.
use rule track as read_poses with:
    output:
        touch(BATCHES / "{batch}.read_poses"),
    log:
        LOGS / "read_poses" / "{batch}.log",


rule magnify:
    """Write one whole video magnified, for AlphaPose or to be kept."""
    input:
        job=ancient(JOBS / "{key}.json"),
    output:
        MAGNIFIED if KEEP else temp(MAGNIFIED),
    log:
        LOGS / "magnify" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/magnify.py"


rule alphapose:
    """Run the user's AlphaPose, with the Python of its own environment, on an original or magnified video."""
    input:
        job=ancient(JOBS / "{key}.json"),
        magnified=lambda wildcards: (
            []
            if wildcards.shown == "original"
            else ancient(MAGNIFIED.with_stem(wildcards.shown))
        ),
    output:
        ALPHAPOSE / "{shown}-{key}.json",
    log:
        LOGS / "alphapose" / "{shown}-{key}.log",
    conda:
        ENVIRONMENT
    threads: 4
    script:
        "../scripts/alphapose.py"
