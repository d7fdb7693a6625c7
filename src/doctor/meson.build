core_sources += files(
  'checks.c',
  'doctor.c',
  'pin.c',
  'setup.c',
  'stream.c',
)
