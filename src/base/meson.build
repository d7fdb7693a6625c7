core_sources += files(
  'alloc.c',
  'buffer.c',
  'error.c',
  'figure.c',
  'json.c',
  'stats.c',
  'tally.c',
  'text.c',
  'units.c',
)
