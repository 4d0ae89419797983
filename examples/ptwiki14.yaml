# Wing and Baldridge's (2014) settings for
# PtWiki14: the 131,000 geotagged articles of Portuguese Wikipedia on 24 June 2014 (Table 5).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/ptwiki14.yaml

corpora:
  ptwiki14:
    source: data/ptwiki-20140624-pages-articles.xml.bz2 # Or `wikipedia:ptwiki` for the latest dump.
    holdout_max: 100000 # So that the split is 80/10/10.

experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 1, smoothing: 1000000 }
  nb-kd: { <<: *nb, grid: kd, size: 100 }
  igr-uniform: { <<: *nb, preset: igr, size: 2, cutoff: 54 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 100, cutoff: 100 }

  # 26 bits and 40 passes at the root, 24 bits and 12 passes below. The root takes up to 9 GB.
  flatlr-uniform: &lr { preset: paper, grid: uniform, size: 2, sf: 1, depth: 1 }
  flatlr-kd: { <<: *lr, grid: kd, size: 25 }
  hierlr-uniform: { <<: *lr, size: 7, sf: 2, depth: 3, beam: 5 }
  hierlr-kd: { <<: *lr, grid: kd, size: 250, sf: 12, depth: 3, beam: 2 }

select_by: acc161
