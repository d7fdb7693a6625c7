# Each layer includes only those before it; scripts/check_layers.py reads this list.
layers = [
  'base', 'wire', 'timeline', 'symbols', 'chip', 'analysis', 'store', 'import', 'link', 'capture',
  'measure', 'query', 'compare', 'report', 'serve', 'cli',
]

core_sources = []
cli_sources = []
core_libraries = [
  math,
  threads,
  jansson,
  dependency('sqlite3'),
  dependency('libzstd'),
]

foreach layer : layers
  subdir(layer)
endforeach

core_includes = include_directories('.')
core_library = static_library('swoscope-core', core_sources,
  include_directories: core_includes,
  dependencies: core_libraries,
  c_args: '-fno-semantic-interposition',
  pic: true)
core = declare_dependency(
  link_with: core_library,
  include_directories: core_includes,
  dependencies: core_libraries)
