core_sources += files(
  'counter.c',
  'itm.c',
  'packet.c',
  'recorder.c',
  'tpiu.c',
  'systemview.c',
)
