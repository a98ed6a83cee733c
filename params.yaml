# The study's settings. Snakemake and DVC both read this file; `pdscope check` checks it.
version: 1

# The sheet that lists your videos, such as data/recordings.csv.
# `demo` studies a generated cohort instead, and `null` is for a study without videos.
recordings: demo

# The folder of the videos, if they are not in the sheet's folder or beneath it.
videos: null

# Where `dvc repro` runs the jobs: `default` is this machine, and `slurm` a cluster (see profiles/).
profile: default

# The generated cohort. Used only with `recordings: demo`.
demo:
  seed: 1
  participants: 20

ratings:
  scale: mds-updrs  # of left_rating and right_rating in the sheet: mds-updrs, tetras or bain-findley

measurement:
  min_amplitude_cm: 0.07  # a smaller rhythm is taken as physiological
  min_signal_to_noise: 2.0  # tremor must exceed the noise floor by this factor
  min_held_s: 2.0  # a hand that is held for less is not rated
  max_held_speed_cm_s: 15.0  # a faster hand is not holding a posture

# Tremor severity, learnt from the sheet's ratings (docs/severity.md). "paper" marks Duque-Quiceno et al.'s values.
severity:
  task: postural  # paper
  models: [conv_lstm, random_forest, measured, ordinal]  # the first two are the paper's
  class_starts: [1, 2, 3]  # paper: the classes are 0, 1, 2 and 3+
  folds: 5  # paper: three train, one validates and one is tested
  fold_seed: 0
  leave_site_out: true  # one more training for each site
  crop:  # changing one of these decodes the videos again
    spine_lengths: 0.593  # paper
    fps: 30  # every clip is brought to this rate
    follow_camera: true  # the square moves with a shaking camera; the paper's stays put
  training:
    epochs: 250  # paper
    learning_rate: 0.0006  # paper
    weight_decay: 0.001  # paper
    patience: 15  # paper
    reduction: 10  # paper
    stop_rate: 0.000005  # paper
    window_frames: null  # paper: whole clips; a number trains on random stretches, which is faster
    batch_size: 8
    inputs: movement  # enlarges each frame's change; pixels does not
    seed: 0
    device: auto  # or cpu, or cuda
    precision: auto  # bfloat16 where the hardware has it; or float32
    augmentation:  # paper
      flip: 0.5
      brightness: 0.1
      contrast: 0.1
      saturation: 0.3
      hue: 0.1
      rotation: 30
      translation: 0.1
      scale: [0.9, 1.5]
  forest:
    trees: 100
    half_width_hz: 6.0  # paper
    min_seen: 0.95  # the share of frames in which the pose must show the arm
  perplexity: 50  # paper
  exaggeration: 30  # paper
  bootstraps: 2000
  demo:  # NOT the paper's: with `recordings: demo` these replace the values under `training`
    epochs: 30
    window_frames: 32
    learning_rate: 0.001

# Tremor type and level from pose (docs/tremor-type.md), learnt from the sheet's diagnoses and ratings.
tremor_type:
  pose: auto  # whichever covers most recordings; or mediapipe, alphapose, openpose
  magnify: true  # before the poses are found
  magnification: {band: [3.0, 7.0], gain: 4.0}
  keep_magnified: false  # true also stores each magnified video
  alphapose: {folder: null, python: null}  # your own installation, and its environment's Python
  clips: {frames: 100, step: 100}
  min_task_share: 0.2  # a task that fewer of the participants did is left out
  folds: auto  # leave-one-out for up to 60 participants, and 5 for more; or name either
  models: [spa_pta, spa_pta_temporal, st_gcn, conv1d, decision_tree, svm]
  ablations: [no_pcsf, no_attention, no_magnification, estimators]
  training: {epochs: 500, batch_size: 8, learning_rate: 0.01, seed: 0}  # spa_pta, as in the paper
  baseline_training: {epochs: 60, batch_size: 8, learning_rate: 0.01, seed: 0}  # st_gcn and conv1d
  temporal_training: {epochs: 80, batch_size: 256, learning_rate: 0.03, seed: 0}
  demo: {folds: 4, epochs: 12, ablations: []}  # in place of the above, with `recordings: demo`

# The search for a short form of the MDS-UPDRS, or of another questionnaire. Put item numbers in quotes.
shortform:
  training: null  # a PPMI or AMP-PD folder, or one table; with `recordings: demo`, null generates both sets
  validation: null  # other participants, on whom the forms are tested
  items: []  # what a form may hold, such as [III] or ["SDS_*"]; empty for the whole scale
  total: []  # whose sum is predicted; empty for the same items
  length: 8
  weights: sum  # or free: a weight for each item
  include: []  # such as ["1.13"]
  exclude: []  # these stay in the total
  quotas: {}  # such as {I: 1.., III: 2..4}
  cohort: [pd]  # or [all]
  exams: both  # or off, or on: which to use at a visit that has both
  untreated_part_iv: missing  # or zero, which keeps untreated visits
  top: 40
  folds: 10  # of participants, with the whole search repeated in each
  bootstraps: 200  # searches that show how stable each item is
  curve_length: 8  # up to 12
  spearman_sample: 20000
  spearman_shards: 0  # jobs for Spearman's correlation of every subset: half an hour of one core in all

report:
  title: Parkinson's disease study
  show_frames: false  # true puts a frame of the video, face included, on each recording's page
