core_sources += files(
  'alloc.c',
  'buffer.c',
  'error.c',
  'figure.c',
  'json.c',
  'tally.c',
  'text.c',
  'units.c',
)
