core_sources += files(
  'settings.c',
)
