from pdscope.study.poses import ALPHAPOSE, KEPT_VIDEOS, PASSING_VIDEOS, POSES

KEEP = settings.tremor_type.keep_magnified
MAGNIFIED = (KEPT_VIDEOS if KEEP else PASSING_VIDEOS) / "{key}.mp4"


wildcard_constraints:
    shown="original|[0-9a-f]{20}",


rule poses:
    """Find the subject's pose in every frame of one video, which is magnified on the way if asked."""
    input:
        job=ancient(JOBS / "{key}.json"),
    output:
        POSES / "{key}.npz",
    log:
        LOGS / "poses" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    params:
        kind="MediaPipeJob",
    script:
        "../scripts/poses.py"


use rule poses as read_poses with:
    output:
        POSES / "read" / "{key}.npz",
    params:
        kind="PoseFileJob",


use rule poses as magnify with:
    output:
        MAGNIFIED if KEEP else temp(MAGNIFIED),
    params:
        kind="MagnifyJob",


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


use rule poses as read_alphapose with:
    input:
        job=ancient(JOBS / "{key}.json"),
        found=ancient(ALPHAPOSE / "{shown}-{track}.json"),
    output:
        POSES / "alphapose" / "{shown}-{track}-{key}.npz",
    log:
        LOGS / "poses" / "{shown}-{track}-{key}.log",
    params:
        kind="PoseFileJob",
