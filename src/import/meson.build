core_sources += files(
  'import.c',
  'input.c',
  'lines.c',
  'oflow.c',
  'refusals.c',
)
