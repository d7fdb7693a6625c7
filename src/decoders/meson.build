core_sources += files(
  'decoders.c',
  'record_clock.c',
  'recorder.c',
  'trace_event.c',
)
