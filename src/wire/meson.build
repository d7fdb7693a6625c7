core_sources += files(
  'itm.c',
  'packet.c',
  'tpiu.c',
)
