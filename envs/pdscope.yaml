# From a checkout:  conda env create -f envs/pdscope.yaml && conda activate pdscope && make install
# MediaPipe is not on conda-forge, so conda gives Python and the tools, and pip the locked libraries.
name: pdscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - git
  - make
