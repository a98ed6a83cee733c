# The study's settings. Snakemake and DVC both read this file; `pdscope check` checks it.
version: 1

# The sheet that lists your videos, such as data/recordings.csv.
# `demo` studies a generated cohort instead, and `null` is for a study without videos.
recordings: demo

# The generated cohort. Used only with `recordings: demo`.
demo:
  seed: 1
  participants: 12

ratings:
  scale: mds-updrs  # of left_rating and right_rating in the sheet: mds-updrs, tetras or bain-findley

measurement:
  min_amplitude_cm: 0.07  # a smaller rhythm is taken as physiological
  min_signal_to_noise: 3.0  # tremor must exceed the noise floor by this factor
  min_held_s: 2.0  # a hand that is held for less is not rated
  max_held_speed_cm_s: 15.0  # a faster hand is not holding a posture

report:
  title: Parkinson's disease study
  show_frames: false  # true puts a frame of the video, face included, on each recording's page
