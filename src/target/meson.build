core_sources += files(
  'clock_gate.c',
  'clock_rate.c',
  'drain.c',
  'identify.c',
  'journal.c',
  'message.c',
  'pin_test.c',
  'prepare.c',
  'readback.c',
  'scan.c',
  'session.c',
  'tune.c',
)
