core_sources += files(
  'aliasing.c',
  'aliasing_locks.c',
  'call_shares.c',
  'call_stacks.c',
  'cycle_breakdown.c',
  'recorder_cost.c',
  'sampling.c',
  'shares.c',
  'stall_functions.c',
  'stall_rates.c',
  'stall_tally.c',
  'turns.c',
)
