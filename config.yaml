# The study that `make run`, `snakemake --cores N` and `geovw run` carry out. Every key is in docs/configuration.md.

corpora:
  # A demo of 28,000 airports' names and towns. Its models know nothing of other kinds of text.
  airports:
    source: airports

# An experiment names a preset (by default, its own name) and changes settings. A list is a sweep: the best
# configuration of each experiment and grid is chosen on dev, and only that one's test figures are reported.
# Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
experiments:
  # The paper's four methods, on words alone. Texts this short want little smoothing, and repeat few words ten times.
  nb-uniform: { preset: nb, grid: uniform, size: 1, smoothing: 100 }
  nb-kd: { preset: nb, grid: kd, size: [10, 100, 1000], smoothing: 100 }
  igr-uniform: { preset: igr, grid: uniform, size: 1, smoothing: 100, min_count: 3 }
  igr-kd: { preset: igr, grid: kd, size: 10, smoothing: 100, min_count: 3 }
  hierlr-uniform:
    <<: &words { bigrams: false, character_grams: false }
    preset: hierlr
    grid: uniform
    size: 30
    sf: 4
    depth: 3
  hierlr-kd: { <<: *words, preset: hierlr, grid: kd, size: 4000, sf: [4, 8, 16], depth: 3 }
  # Cells must be fine enough for an answer within 161 km. L-BFGS's time grows with their number, so these use VW's
  # online rule, on 32 wrong cells a document.
  flatlr-uniform:
    <<: &quick { <<: *words, preset: flatlr, optimizer: online, passes: 2, negatives: 32, min_documents: 2, compact: true }
    grid: uniform
    size: 3
  flatlr-kd: { <<: *quick, grid: kd, size: 30 }
  # geovw's own presets.
  fast:
  text:
  full:

select_by: acc161
batches: 1 # Starting a job costs more than these small fits gain from sharing cores.
