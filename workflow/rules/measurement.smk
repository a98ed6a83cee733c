# Tremor in Hz and cm from each video, with no training (docs/measurement.md).
from pdscope.study.steps.demo import DemoCohort
from pdscope.study.steps.measurement import Cohort, Frame, Measure, Page, Track


rule measurement:
    """results/measurements.csv and results/pages/."""
    input:
        stage("measurement"),


rule demo_cohort:
    """Draw the demo's videos, with their sheet and known tremor. In any other study, the sheet names the videos."""
    input:
        made_by(),
    output:
        directory("results/store/demo/demo_cohort/{key}"),
    log:
        "results/logs/demo_cohort/{key}.log",
    threads: 16
    run:
        run_step(DemoCohort, wildcards, log, threads)


rule track:
    """Decode each video, and follow the camera and both hands. Up to 16 videos share a job."""
    input:
        video=made_by("demo_cohort"),
    output:
        "results/store/measurement/track/{key}.npz",
    log:
        "results/logs/track/{key}.log",
    priority: 1  # so that the short jobs are left to fill idle cores at the end
    run:
        run_step(Track, wildcards, log, threads)


rule measure:
    """Find each hand's tremor in a recording's tracks, and rate it. Up to 256 recordings share a job."""
    input:
        tracks=made_by("track"),
    output:
        "results/store/measurement/measure/{key}.json",
    log:
        "results/logs/measure/{key}.log",
    run:
        run_step(Measure, wildcards, log, threads)


rule frame:
    """Take the frame that each recording's page shows, with `report.show_frames`."""
    input:
        tracks=made_by("track"),
        video=made_by("demo_cohort"),
    output:
        "results/store/measurement/frame/{key}.png",
    log:
        "results/logs/frame/{key}.log",
    run:
        run_step(Frame, wildcards, log, threads)


rule page:
    """Draw each recording's page. Up to 256 recordings share a job."""
    input:
        tracks=made_by("track"),
        frame=made_by("frame"),
    output:
        "results/store/measurement/page/{key}.html",
    log:
        "results/logs/page/{key}.log",
    run:
        run_step(Page, wildcards, log, threads)


rule cohort:
    """Gather all findings into measurements.csv, compare them, and draw the report's section."""
    input:
        findings=made_by("measure"),
        truth=made_by("demo_cohort"),
    output:
        directory("results/store/measurement/cohort/{key}"),
    log:
        "results/logs/cohort/{key}.log",
    run:
        run_step(Cohort, wildcards, log, threads)
