# Wing and Baldridge's (2014) settings for
# CoPhIR: the tags of 2.8 million Flickr photos (Table 3).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/cophir.yaml

corpora:
  cophir:
    source: data/cophir/ # The reader drops untagged photos and bulk uploads, and splits by owner.
    format: cophir
    holdout_max: 300000 # So that the split is 80/10/10.

# The paper keeps every word, hence min_users 1. Such models hold single people's words: do not share them.
experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 1.5, smoothing: 1000000, min_users: 1 }
  nb-kd: { <<: *nb, grid: kd, size: 3500 }
  igr-uniform: { <<: *nb, preset: igr, size: 1.5, cutoff: 92 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 1500, cutoff: 62 }

  # 26 bits and 40 passes at the root, 24 bits and 12 passes below. The root takes up to 9 GB.
  flatlr-uniform: &lr { preset: paper, grid: uniform, size: 2, sf: 1, depth: 1, min_users: 1 }
  flatlr-kd: { <<: *lr, grid: kd, size: 3000 }
  hierlr-uniform: { <<: *lr, size: 7, sf: 4, depth: 3, beam: 5 }
  hierlr-kd: { <<: *lr, grid: kd, size: 100000, sf: 15, depth: 3, beam: 5 }

select_by: acc161
