core_sources += files(
  'message.c',
)
