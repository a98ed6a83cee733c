# Snakemake reads this by itself. Its command-line options take precedence.
cores: all
keep-going: true
rerun-incomplete: true
show-failed-logs: true
# A result's path holds the key of its data, settings and code, so other triggers add only needless reruns.
rerun-triggers: mtime
scheduler: greedy
