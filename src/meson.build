# Each layer includes only those before it; scripts/check_layers.py reads this list.
layers = [
  'base', 'os', 'wire', 'timeline', 'symbols', 'kernels', 'settings', 'chip', 'unwind', 'decoders',
  'analysis', 'store', 'import', 'link', 'target', 'capture', 'doctor', 'selftest', 'measure',
  'query', 'estimate', 'views', 'compare', 'report', 'export', 'serve', 'api', 'cli',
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

# The linker takes only what the API reaches, and exports only the API.
libswoscope = shared_library('swoscope', api_sources,
  include_directories: '../include',
  dependencies: core,
  link_args: '-Wl,--version-script=' + api_exports,
  link_depends: api_exports,
  override_options: get_option('b_sanitize') == 'none' ? ['b_lundef=true'] : [],
  version: meson.project_version(), soversion: 0,
  install: true)
