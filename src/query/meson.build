core_sources += files(
  'views.c',
)
