# The three WNUT 2016 systems beside geovw's own presets, at tweet and user level, with and without metadata.
# geovw run --cores N --configfile examples/wnut.yaml

corpora:
  tweet:
    <<: &tweets { source: tweets.parquet, cities: geonames } # For the task's own data, see docs/wnut.md.
    level: tweet
    fields: []
  tweet-metadata: { <<: *tweets, level: tweet, fields: &profile [user_location, user_description, lang] }
  user: { <<: *tweets, level: user, fields: [] }
  user-metadata: { <<: *tweets, level: user, fields: *profile }

experiments:
  ibm: { smoothing: [300, 3000], cutoff: [30, 80] }
  fujixerox: { passes: [2, 4] }
  csiro: { combine: [cascade, vote] }
  text: { aim: [balanced, acc161] }
  full: { aim: [balanced, acc161] }

select_by: acc161
batches: 1
