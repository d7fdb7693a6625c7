subdir('probe')

board_model_sources = files(
  'board.c', 'bus.c', 'cache.c', 'clock.c', 'cpu.c', 'debug.c', 'decode.c', 'dwt.c', 'exception.c', 'flash.c',
  'image.c', 'itm.c', 'memory.c', 'nvic.c', 'part.c', 'pin.c', 'pipeline.c',
  'quirks.c', 'receiver.c', 'registers.c',
  'rom.c', 'run.c', 'scb.c', 'stm32.c', 'stm32_clock.c', 'stm32_uart.c', 'stm32_watchdog.c',
  'timers.c', 'truth.c', 'vendor.c', 'watch.c')
board_libraries = [dependency('unicorn', version: '>=2.0'), dependency('libelf'), jansson, math]

# Hidden, or the board's cpu_reset() would replace the one that Unicorn exports.
board_model = declare_dependency(
  link_with: static_library('board', board_model_sources,
    dependencies: board_libraries, gnu_symbol_visibility: 'hidden'),
  dependencies: board_libraries)

board_sources = board_probe_sources + files('arguments.c', 'main.c')
