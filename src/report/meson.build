core_sources += files(
  'csv.c',
  'plan.c',
  'print.c',
  'table.c',
)
