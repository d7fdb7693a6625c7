project('swoscope', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'c_std=c11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized', 'b_lundef=false',
    'libdir=lib',
  ])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-DSWO_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

math = cc.find_library('m')
threads = dependency('threads')
jansson = dependency('jansson')

subdir('src')
swoscope = executable('swoscope', cli_sources, dependencies: core, install: true)

subdir('board')
swoscope_board = executable('swoscope-board', board_sources,
  dependencies: board_model, gnu_symbol_visibility: 'hidden', install: true)
# swoscope looks for the libusb stand-in beside the board.
custom_target('usb-shim-link', input: usb_shim, output: 'libswoscope-usb.so',
  command: ['ln', '-sf', '@INPUT@', '@OUTPUT@'], build_by_default: true)
subdir('firmware')
subdir('packaging')
executable('example-summary', 'examples/summary.c',
  include_directories: 'include', link_with: libswoscope, build_by_default: false)

subdir('bench')
subdir('tests/unit')
with_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
if with_libfuzzer or not is_disabler(cmocka)
  subdir('tests/fuzz')
endif
