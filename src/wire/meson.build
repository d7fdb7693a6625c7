core_sources += files(
  'itm.c',
  'packet.c',
  'recorder.c',
  'tpiu.c',
)
