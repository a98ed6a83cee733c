# DVC keeps the versions; Snakemake decides what is stale. It can see what a list of `deps` cannot:
# videos wherever the sheet points, and the installed code. So DVC always asks, and the answer is quick.
# Outputs persist, since each stored file has its key in its path and is never taken for another.
stages:
  report:
    cmd: snakemake results/report.html --profile profiles/${profile}
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/store: {persist: true}  # poses, tracks, crops, folds, models, searches and statistics
      - results/measurements.csv: {persist: true}
      - results/pages: {persist: true}
      - results/severity: {persist: true}
      - results/tremor_type: {persist: true}
      - results/shortform: {persist: true}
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
