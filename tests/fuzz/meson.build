# `make fuzz` links these with libFuzzer. Any other build makes tests of them, which run the seeds.

# Each is fuzz_NAME.c, with the functions that it replaces.
fuzz_targets = {
  'stream': [],
  'checkpoint': [],
  'recording': [],
  'text_import': [],
  'binary_import': [],
  'systemview': [],
  'settings': [],
  'svd': [],
  'defmt': ['swo_symbols_defmt'],
  'elf': [],
  'replies': ['swo_socket_connect', 'swo_socket_send', 'swo_socket_receive', 'swo_gdb_queue',
              'swo_gdb_ask'],
  'target_memory': [],
  'requests': [],
  'arguments': [],
  'perfcount': ['swo_gdb_next_command', 'swo_gdb_finish', 'swo_gdb_allow_unmapped_access',
                'swo_gdb_queue', 'swo_gdb_ask', 'swo_stream_open', 'swo_meter_measure_halt'],
}
more_sources = {'arguments': files('../../src/cli/args.c', '../../src/cli/parse.c')}

fuzz_seeds = custom_target('fuzz-seeds',
  input: 'seeds.py',
  output: 'seeds',
  depend_files: files('../e2e/saved_streams.py', '../e2e/systemview_packets.py'),
  command: ['/usr/bin/python3', '@INPUT@', '@OUTPUT@'])

fuzz_support = static_library('fuzz-support', 'fuzz.c', with_libfuzzer ? [] : 'replay.c',
  dependencies: core, build_by_default: false)

foreach name, replaced : fuzz_targets
  link_flags = with_libfuzzer ? ['-fsanitize=fuzzer'] : []
  foreach function : replaced
    link_flags += '-Wl,--wrap=' + function
  endforeach
  test('fuzz_' + name,
    executable('fuzz_' + name, 'fuzz_' + name + '.c', more_sources.get(name, []),
      link_whole: fuzz_support, link_args: link_flags, dependencies: core,
      build_by_default: false),
    args: fuzz_seeds.full_path() / name,
    depends: fuzz_seeds,
    suite: 'fuzz',
    timeout: 300)
endforeach
