# Wing and Baldridge's (2014) settings for
# DeWiki14: the 324,000 geotagged articles of German Wikipedia on 5 July 2014 (Table 5).
# Point `source` at your copy, then: geovw run --cores N --configfile examples/dewiki14.yaml

corpora:
  dewiki14:
    source: data/dewiki-20140705-pages-articles.xml.bz2 # Or `wikipedia:dewiki` for the latest dump.
    holdout_max: 100000 # So that the split is 80/10/10.

experiments:
  # Sizes are degrees on a uniform grid, and documents a cell on a k-d grid.
  nb-uniform: &nb { preset: nb, grid: uniform, size: 1, smoothing: 1000000 }
  nb-kd: { <<: *nb, grid: kd, size: 25 }
  igr-uniform: { <<: *nb, preset: igr, size: 2, cutoff: 82 }
  igr-kd: { <<: *nb, preset: igr, grid: kd, size: 50, cutoff: 100 }

  # 26 bits and 40 passes at the root, 24 bits and 12 passes below. The root takes up to 9 GB.
  flatlr-uniform: &lr { preset: paper, grid: uniform, size: 5, sf: 1, depth: 1 }
  flatlr-kd: { <<: *lr, grid: kd, size: 350 }
  hierlr-uniform: { <<: *lr, size: 7, sf: 3, depth: 3, beam: 5 }
  hierlr-kd: { <<: *lr, grid: kd, size: 3500, sf: 25, depth: 3, beam: 5 }

select_by: acc161
