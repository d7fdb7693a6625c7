core_sources += files(
  'packet.c',
)
