# Demo firmware for the virtual board: build/firmware/NAME.elf for a Cortex-M4F, and
# NAME-CORE.elf for each other core that it lists.

arm_gcc = find_program('arm-none-eabi-gcc')

firmware_cores = {
  'm0plus': ['-mcpu=cortex-m0plus'],
  'm3': ['-mcpu=cortex-m3'],
  'm4': ['-mcpu=cortex-m4', '-mfloat-abi=hard', '-mfpu=fpv4-sp-d16'],
  'm7': ['-mcpu=cortex-m7', '-mfloat-abi=hard', '-mfpu=fpv5-d16'],
  'm33': ['-mcpu=cortex-m33', '-mfloat-abi=hard', '-mfpu=fpv5-sp-d16'],
}

scheduler = files('demo/scheduler.c', 'recorder/swoscope_recorder.c', 'recorder/swoscope_rtt.c')
task_demo = {
  'sources': files('demo/tasks.c') + scheduler,
  'headers': files('demo/scheduler.h', 'recorder/swoscope_recorder.h', 'recorder/swoscope_port.h',
                   'recorder/swoscope_thumb2.h', 'recorder/swoscope_waits.h'),
}
ring_flags = ['-DSWOSCOPE_RING_WORDS=1024', '-DSWOSCOPE_ANNOUNCE_CYCLES=1000000']
task_flags = ring_flags + '-DSWOSCOPE_WAITS=0'
wait_demo = task_demo + {'sources': files('demo/inversion.c') + scheduler}
wait_flags = ring_flags + '-DTICK_HZ=1000'

# Each has `sources`, and may have `headers`, `flags` and `cores`.
demos = {
  'motor': {
    'sources': files('demo/motor.c'),
    'cores': ['m4', 'm0plus', 'm3', 'm7', 'm33'],
  },
  'crash': {'sources': files('demo/crash.c'), 'cores': ['m4', 'm0plus']},
  'regions': {'sources': files('demo/regions.c'), 'headers': files('swoscope_counters.h')},
  'tasks': task_demo + {'flags': task_flags, 'cores': ['m4', 'm0plus']},
  'inversion': wait_demo + {'flags': wait_flags},
  'deadlock': wait_demo + {'flags': wait_flags + '-DDEADLOCKS'},
  'busy-wait': task_demo + {'flags': task_flags + '-DIDLE_SPINS'},
}

firmware_layout = files('demo/board.ld')
firmware_flags = [
  '-mthumb', '-std=c11', '-O2', '-g', '-Wall', '-Wextra', '-Werror', '-ffunction-sections',
  '-fdata-sections', '-nostartfiles', '--specs=nano.specs', '-Wl,--gc-sections',
  '-Wl,--build-id', '-I', meson.current_source_dir(), '-T', firmware_layout,
]

foreach name, demo : demos
  foreach demo_core : demo.get('cores', ['m4'])
    custom_target(
      input: demo['sources'] + files('demo/startup.c', 'demo/console.c'),
      output: demo_core == 'm4' ? name + '.elf' : '@0@-@1@.elf'.format(name, demo_core),
      depend_files: demo.get('headers', []) + files('demo/chip.h') + firmware_layout,
      command: [arm_gcc, firmware_cores[demo_core], firmware_flags, demo.get('flags', []),
                '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
      install: true, install_dir: 'share/swoscope/firmware', install_mode: 'rw-r--r--')
  endforeach
endforeach
