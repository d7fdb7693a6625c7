core_sources += files(
  'aliasing.c',
  'aliasing_locks.c',
  'cycle_breakdown.c',
  'sampling.c',
  'stall_functions.c',
  'stall_rates.c',
  'stall_tally.c',
  'turns.c',
)
