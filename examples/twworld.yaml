# Wing and Baldridge's (2014) settings for
# TwWorld: 1.4 million Twitter users near cities worldwide (Table 2).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/twworld.yaml

corpora:
  twworld:
    source: data/twworld/*.json.gz # Raw tweets. For Han's processed corpus, name its files and drop the rest.
    level: user # A user's tweets make one document.
    languages: [en]
    near_city_km: 50 # The paper gives no distance.
    word_filter: true

# The paper keeps every word, hence min_users 1. Such models hold single people's words: do not share them.
experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 1, smoothing: 1000000, min_users: 1 }
  nb-kd: { <<: *nb, grid: kd, size: 500 }
  igr-uniform: { <<: *nb, preset: igr, size: 1, cutoff: 90 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 250, cutoff: 92 }

  # 27 bits and 96 passes at the root, and 24 passes below, as the paper's footnote 3 says. The root takes up to 18 GB.
  flatlr-uniform: &lr
    { preset: paper, grid: uniform, size: 3.7, sf: 1, depth: 1, min_users: 1, bits: 27, passes: 96, sub_passes: 24 }
  flatlr-kd: { <<: *lr, grid: kd, size: 12000 }
  hierlr-uniform: { <<: *lr, size: 5, sf: 2, depth: 3, beam: 1 }
  hierlr-kd: { <<: *lr, grid: kd, size: 60000, sf: 5, depth: 3, beam: 1 }

select_by: acc161
