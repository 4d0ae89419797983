# Wing and Baldridge's (2014) settings for
# EnWiki13: the 864,000 geotagged articles of English Wikipedia on 4 November 2013 (Table 3).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/enwiki13.yaml

corpora:
  enwiki13:
    source: data/enwiki-20131104-pages-articles.xml.bz2 # Or `wikipedia:enwiki` for the latest dump.
    holdout_max: 100000 # So that the split is 80/10/10.

experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 1.5, smoothing: 1000000 }
  nb-kd: { <<: *nb, grid: kd, size: 100 }
  igr-uniform: { <<: *nb, preset: igr, size: 1.5, cutoff: 96 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 250, cutoff: 98 }

  # 26 bits and 40 passes at the root, 24 bits and 12 passes below. The root takes up to 9 GB.
  flatlr-uniform: &lr { preset: paper, grid: uniform, size: 7.5, sf: 1, depth: 1 }
  flatlr-kd: { <<: *lr, grid: kd, size: 1500 }
  hierlr-uniform: { <<: *lr, size: 7.5, sf: 3, depth: 3, beam: 5 }
  hierlr-kd: { <<: *lr, grid: kd, size: 1500, sf: 12, depth: 3, beam: 2 }

select_by: acc161
