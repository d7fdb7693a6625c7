core_sources += files(
  'capabilities.c',
  'cores.c',
  'families.c',
  'parts.c',
  'probes.c',
  'settings.c',
  'watch.c',
)
