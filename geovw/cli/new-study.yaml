# The study that `geovw run` carries out. Remove the # from a setting to use it; a mistyped one is refused at once.

corpora:
  $name:
    # A file, folder or pattern, a list of them, or a URL. `geovw inspect FILE` shows what is read from one.
    source: $source

    # Columns with the usual names (text, lat, latitude, lon, lng, user, ...) are found. Name any others.
    # text_column: message
    # lat_column: y
    # lon_column: x
    # user_column: author # One author's documents are never split between training and test.

    # Further columns to learn from. The model will then need them to predict.
    # fields: [user_location, time_zone]

    # Unless there is a `split` column, a tenth of the rows is held out for dev and a tenth for test.
    # split_by: date # Hold out the newest rows, if the model is meant for documents yet to come.

# An experiment names a preset (by default, its own name) and may change its settings.
experiments:
  nb: # Naive Bayes, as a baseline.
  hierlr: # The hierarchy of cells alone.
  full: # Refined by similar documents and by place names. Usually the best.

  # A list is a sweep, and dev picks the best. Smaller cells are more exact, and need more documents.
  # tuned: { preset: full, leaf_documents: [10, 20, 50] }

select_by: acc161 # The dev figure that decides a sweep: acc161, mean_km or median_km.

# The most memory that one job may have. On a cluster, set it to that of the largest node.
# max_memory_mb: 16000
