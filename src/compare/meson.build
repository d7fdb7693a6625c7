core_sources += files(
  'baseline.c',
  'catalogue.c',
  'cause.c',
  'check.c',
  'diff.c',
  'lookup.c',
  'rule.c',
)
