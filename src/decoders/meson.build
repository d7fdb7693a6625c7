core_sources += files(
  'cbor_text.c',
  'decoders.c',
  'defmt.c',
  'defmt_format.c',
  'defmt_frame.c',
  'defmt_show.c',
  'log_line.c',
  'record_clock.c',
  'recorder.c',
  'task_pointer.c',
  'trace_event.c',
)
