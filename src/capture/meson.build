core_sources += files(
  'identify.c',
  'message.c',
)
