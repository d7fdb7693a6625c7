core_sources += files(
  'decoders.c',
  'record_clock.c',
  'recorder.c',
  'task_pointer.c',
  'trace_event.c',
)
