# Snakemake reads this by itself, and lays it over any other profile. Command-line options take precedence.
cores: all
keep-going: true
show-failed-logs: true

# A result's path holds the key of its data, settings and code, so other triggers add only needless reruns.
rerun-triggers: mtime

# After a kill the next run carries on: stored files are whole, and pdscope's own lock ends with its process.
ignore-incomplete: true
nolock: true

scheduler: greedy

# A rule's `run` only starts a process or copies a file, so it needs no Snakemake of its own.
force-use-threads: true
