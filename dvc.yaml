# DVC keeps the versions; Snakemake decides what is stale. It can see what a list of `deps` cannot:
# videos wherever the sheet points, and the installed code. So DVC always asks, and the answer is quick.
# Outputs persist, since each stored file has its key in its path and is never taken for another.
stages:
  report:
    cmd: snakemake --cores all results/report.html
    always_changed: true
    params:
      - recordings
      - demo
      - ratings
      - measurement
      - severity
      - shortform
      - report
    outs:
      - results/store: {persist: true}
      - results/pages: {persist: true}
      - results/measurements.csv: {persist: true}
      - results/severity: {persist: true}
      - results/shortform: {persist: true}
      - results/report.html: {persist: true}
    metrics:
      - results/metrics.json: {persist: true, cache: false}
