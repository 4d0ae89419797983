# The study that `make run`, `snakemake --cores N` and `geovw run` carry out. Every key is in docs/configuration.md.

corpora:
  # A demo of 28,000 airports' names and towns. Its models know nothing of other kinds of text.
  airports:
    source: airports

# An experiment names a preset (by default, its own name) and changes settings. A list is a sweep: the best
# configuration of each preset and grid is chosen on dev, and only that one's test figures are reported.
experiments:
  nb-uniform: { preset: nb, grid: uniform, size: [1, 3] } # degrees
  nb-kd: { preset: nb, grid: kd, size: [10, 40, 500] } # documents a cell
  igr-uniform: { preset: igr, grid: uniform, size: 3 }
  igr-kd: { preset: igr, grid: kd, size: 40 }
  flatlr-uniform: { preset: flatlr, grid: uniform, size: 30 } # Time grows with the number of cells.
  flatlr-kd: { preset: flatlr, grid: kd, size: 1000 }
  hierlr-uniform: { preset: hierlr, grid: uniform, size: 30, sf: 3, depth: 3 }
  hierlr-kd: { preset: hierlr, grid: kd, size: 1000, sf: [6, 30], depth: 2 }
  text:
  full:

select_by: acc161
