core_sources += files(
  'locate.c',
)
