# Slurm:  snakemake results/report.html --profile profiles/slurm,  or `profile: slurm` in params.yaml for DVC.
executor: slurm
jobs: 200
local-cores: 2
latency-wait: 60

# Each try gets more memory and time, and goes on from what the last one finished.
retries: 2

# Megabytes and minutes. docs/cluster.md in pdscope says how they were measured.
# The rules that run for each recording take up to 16 recordings to a job, and `measure` and `page` 256.
default-resources:
  # slurm_account: your-account
  # slurm_partition: your-partition
  mem_mb: attempt * 2000
  runtime: attempt * 30

set-resources:
  demo_cohort: {mem_mb: attempt * 4000}
  track: {mem_mb: attempt * 1500, runtime: attempt * 30}
  measure: {mem_mb: attempt * 1000, runtime: attempt * 15}
  page: {mem_mb: attempt * 1000, runtime: attempt * 15}
  severity_crop: {mem_mb: attempt * 1000, runtime: attempt * 30}
  poses: {mem_mb: attempt * 2000, runtime: attempt * 120}
  magnified_poses: {mem_mb: attempt * 2000, runtime: attempt * 120}
  # Add slurm_partition to these two if the GPUs have a partition of their own. Without GPUs, delete `gpu`.
  severity_train: {gpu: 1, mem_mb: attempt * 6000, runtime: attempt * 480}
  alphapose: {gpu: 1, mem_mb: attempt * 16000, runtime: attempt * 30}
  severity_statistics: {mem_mb: attempt * 3000, runtime: attempt * 30}
  tremor_type_train: {mem_mb: attempt * 2000, runtime: attempt * 720}
  shortform_search: {mem_mb: attempt * 2000, runtime: attempt * 60}
  shortform_stability: {mem_mb: attempt * 2000, runtime: attempt * 60}
  shortform_spearman: {mem_mb: attempt * 2000, runtime: attempt * 60}
