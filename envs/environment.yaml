# From a checkout: conda env create --file envs/environment.yaml && conda activate geovw
# conda-forge has no Snakemake, and its Vowpal Wabbit is older than geovw needs. So conda gives Python, and pip gives
# the same pinned libraries as `make run`.
name: geovw
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable ..
