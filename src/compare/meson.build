core_sources += files(
  'baseline.c',
  'catalogue.c',
  'cause.c',
  'check.c',
  'diff.c',
  'inlining.c',
  'lookup.c',
  'rule.c',
  'shares.c',
  'time_limit.c',
  'trust.c',
)
