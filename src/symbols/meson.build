core_sources += files(
  'demangle.c',
  'disassembly.c',
  'dwarf.c',
  'functions.c',
  'image.c',
  'images.c',
  'line_program.c',
  'locate.c',
  'spans.c',
  'svd.c',
  'symbols.c',
  'types.c',
  'variables.c',
  'vectors.c',
)
core_libraries += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('expat'),
  dependency('capstone', include_type: 'system'),
  cc.find_library('iberty'),
]
