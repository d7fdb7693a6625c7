core_sources += files(
  'checks.c',
  'counter_checks.c',
  'packet_checks.c',
  'rate_check.c',
  'selftest.c',
  'trial.c',
  'window_checks.c',
)
