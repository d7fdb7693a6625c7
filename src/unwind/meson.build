core_sources += files(
  'calls.c',
  'rule_code.c',
  'rule_dwarf.c',
  'rule_exidx.c',
  'snapshot.c',
  'unwind.c',
)
