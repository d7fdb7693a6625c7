core_sources += files(
  'counts.c',
  'csv.c',
  'plan.c',
  'print.c',
  'table.c',
)
