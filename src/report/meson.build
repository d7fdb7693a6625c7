core_sources += files(
  'csv.c',
  'print.c',
  'table.c',
)
