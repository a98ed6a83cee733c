# A starting point for AlphaPose's own environment: see docs/poses.md. It has not been built against AlphaPose.
#   conda env create -f envs/alphapose.yaml && conda activate alphapose
# Then, in AlphaPose's checkout and with the CUDA toolkit on the PATH:  python setup.py build develop
name: alphapose
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.9
  - pytorch-gpu=1.13
  - torchvision
  - numpy<1.24
  - cython<3
  - setuptools<60
  - scipy
  - matplotlib-base
  - pycocotools
  - pyyaml
  - tqdm
  - pip
