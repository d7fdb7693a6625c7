core_sources += files(
  'counters.c',
  'durations.c',
  'exceptions.c',
  'exceptions_saved.c',
  'profile.c',
  'summary.c',
  'traffic.c',
  'verdict.c',
  'watches.c',
)
