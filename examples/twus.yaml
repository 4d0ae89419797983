# Wing and Baldridge's (2014) settings for
# TwUS: 450,000 Twitter users of the contiguous United States (Table 2).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/twus.yaml

corpora:
  twus:
    source: data/twus/*.json.gz # Raw tweets. For the authors' processed corpus, name its folder and drop the rest.
    level: user # A user's tweets make one document, which lies at the earliest of their points.
    box: [25, -126, 49, -60]
    spam_filter: true

# The paper keeps every word, hence min_users 1. Such models hold single people's words: do not share them.
experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 0.17, smoothing: 1000000, min_users: 1 }
  nb-kd: { <<: *nb, grid: kd, size: 1500 }
  igr-uniform: { <<: *nb, preset: igr, size: 1.5, cutoff: 90 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 2500, cutoff: 90 }

  # 26 bits and 40 passes at the root, 24 bits and 12 passes below. The root takes up to 9 GB.
  flatlr-uniform: &lr { preset: paper, grid: uniform, size: 2.5, sf: 1, depth: 1, min_users: 1 }
  flatlr-kd: { <<: *lr, grid: kd, size: 4000 }
  hierlr-uniform: { <<: *lr, size: 3, sf: 2, depth: 3, beam: 2 }
  hierlr-kd: { <<: *lr, grid: kd, size: 4000, sf: 3, depth: 3, beam: 1 }

select_by: acc161
