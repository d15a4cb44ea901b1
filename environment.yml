# What the notebooks need. `pip install .` in a checkout adds the command and its PDF tools.
name: eigenlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - numpy>=2.0
  - scipy>=1.15
  - scikit-learn>=1.7
  - numba>=0.61
  - joblib
  - threadpoolctl
  - pandas>=2.2
  - openpyxl
  - pymatreader
  - h5py
  - pooch
  - requests
  - tqdm
  - matplotlib-base>=3.9
  - pillow
  - jupyterlab>=4
  - ipykernel
  - ipython
  - ipywidgets>=8
  - nbval
  - nbclient>=0.10
  - nbconvert
  - nbformat
  - jupyter_client>=8
  - traitlets
  - mistune>=3
  - beautifulsoup4
