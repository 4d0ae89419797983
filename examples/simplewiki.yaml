# The paper's four methods and geovw's presets on the geotagged articles of Simple English Wikipedia.
# geovw run --cores N --configfile examples/simplewiki.yaml

corpora:
  simplewiki:
    source: wikipedia:simplewiki # The latest dump. A file of your own with text, lat and lon will do as well.

# Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
experiments:
  nb-uniform: { preset: nb, grid: uniform, size: [0.5, 1.5] }
  nb-kd: { preset: nb, grid: kd, size: [10, 30, 100] }
  igr-uniform: { preset: igr, grid: uniform, size: 1.5 }
  igr-kd: { preset: igr, grid: kd, size: [30, 100] }
  # L-BFGS's time grows with the number of cells, so these use VW's online rule, on 32 wrong cells a document.
  flatlr-uniform:
    <<: &quick { preset: flatlr, optimizer: online, passes: 2, negatives: 32, min_documents: 2, compact: true }
    grid: uniform
    size: 3
  flatlr-kd: { <<: *quick, grid: kd, size: 50 }
  hierlr-uniform: { preset: hierlr, grid: uniform, size: 30, sf: 5, depth: 3 }
  hierlr-kd: { preset: hierlr, grid: kd, size: 4000, sf: [8, 16], depth: 3 }
  # geovw's own presets.
  fast:
  text:
  full:

select_by: acc161
batches: 1 # The experiments are enough to fill a few cores.
