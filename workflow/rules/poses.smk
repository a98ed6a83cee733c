from pdscope.study.poses import POSES


rule poses:
    """Find the subject's pose in every frame of one video."""
    input:
        job=ancient(JOBS / "{key}.json"),
    output:
        poses=POSES / "{key}.npz",
    log:
        LOGS / "poses" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/poses.py"
