core_sources += files(
  'clock.c',
  'detect.c',
  'framer.c',
  'periodic.c',
  'prescaler.c',
  'sideband.c',
  'sieve.c',
  'slips.c',
  'state.c',
  'stream.c',
  'timeline.c',
  'witness.c',
)
