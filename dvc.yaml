# DVC keeps the versions, and Snakemake does each stage's work. A list of `deps` can see neither the installed
# code nor videos wherever the sheet points. So the first stage, which is quick, always runs: it writes a
# fingerprint of each other stage's data, settings and code. Outputs persist, since a stored file has its key
# in its path and is never taken for another.
stages:
  fingerprint:
    meta: {study_version: 2}
    cmd: snakemake fingerprint --profile profiles/${profile}
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/store/fingerprints: {persist: true}

  measurement:
    cmd: snakemake measurement --profile profiles/${profile}
    params: [measurement]
    deps:
      - results/store/fingerprints/measurement
    outs:
      - results/store/measurement: {persist: true}
      - results/measurements.csv: {persist: true}
      - results/pages: {persist: true}

  poses:
    cmd: snakemake all_poses --profile profiles/${profile}
    deps:
      - results/store/fingerprints/poses
    outs:
      - results/store/poses: {persist: true}

  severity:
    cmd: snakemake severity --profile profiles/${profile}
    params: [severity]
    deps:
      - results/store/fingerprints/severity
      - results/measurements.csv
      - results/store/poses
    outs:
      - results/store/severity: {persist: true}
      - results/severity: {persist: true}

  tremor_type:
    cmd: snakemake tremor_type --profile profiles/${profile}
    params: [tremor_type]
    deps:
      - results/store/fingerprints/tremor_type
      - results/store/poses
    outs:
      - results/store/tremor_type: {persist: true}
      - results/tremor_type: {persist: true}

  shortform:
    cmd: snakemake shortform --profile profiles/${profile}
    params: [shortform]
    deps:
      - results/store/fingerprints/shortform
    outs:
      - results/store/shortform: {persist: true}
      - results/shortform: {persist: true}

  report:
    cmd: snakemake results/report.html --profile profiles/${profile}
    params: [report]
    deps:
      - results/store/fingerprints/report
      - results/measurements.csv
      - results/severity
      - results/tremor_type
      - results/shortform
    outs:
      - results/store/report: {persist: true}
      - results/store/inputs: {persist: true}  # the sheet that was used, and the name and hash of every input file
      - results/inputs.json: {persist: true, cache: false}  # the hashes alone, for git
      - results/plots: {persist: true}
      - results/report.html: {persist: true}
    metrics:
      - results/metrics.json: {persist: true, cache: false}

plots:
  - results/plots/tremor_size.json: {x: cm, y: hands at least this large, title: Peak amplitude of tremor}
  - results/plots/tremor_frequency.json: {x: Hz, y: hands, title: Frequency of tremor}
  - results/plots/severity_learning.json: {x: epoch, y: loss, title: Validation loss of the Conv-LSTM}
  - results/plots/severity_confusion.json: {template: confusion, x: actual, y: predicted, title: Conv-LSTM against the clinician}
  - results/plots/tremor_type_accuracy.json: {template: bar_horizontal, x: accuracy, y: model, title: Tremor type}
  - results/plots/shortform_curve.json: {x: length, y: evs, title: Variance explained by the best form of each length}
