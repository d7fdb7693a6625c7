core_sources += files(
  'calls.c',
  'fault.c',
  'fault_cause.c',
  'rule_code.c',
  'rule_dwarf.c',
  'rule_exidx.c',
  'snapshot.c',
  'unwind.c',
)
