core_sources += files(
  'clock.c',
  'detect.c',
  'framer.c',
  'note.c',
  'sieve.c',
  'timeline.c',
)
