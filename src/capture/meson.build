core_sources += files(
  'capture.c',
  'clock_watch.c',
  'demos.c',
  'feed.c',
  'halt_watch.c',
  'monitor.c',
  'source_listen.c',
  'source_probe.c',
  'tap_channels.c',
  'tap_own_itm.c',
  'tap_pcsr.c',
  'tap_sleep.c',
  'tap_turns.c',
  'taps.c',
  'warnings.c',
)
core_libraries += dependency('inih')
