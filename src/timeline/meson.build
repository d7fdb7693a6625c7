core_sources += files(
  'clock.c',
  'detect.c',
  'framer.c',
  'sideband.c',
  'sieve.c',
  'timeline.c',
  'witness.c',
)
