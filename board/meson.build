subdir('probe')

board_sources = board_probe_sources + files(
  'arguments.c', 'board.c', 'bus.c', 'clock.c', 'cpu.c', 'debug.c', 'decode.c', 'dwt.c',
  'exception.c', 'flash.c', 'image.c', 'itm.c', 'main.c', 'memory.c', 'nvic.c', 'part.c', 'pin.c',
  'receiver.c', 'registers.c', 'rom.c', 'run.c', 'scb.c', 'timers.c', 'truth.c', 'vendor.c',
  'watch.c')

board_dependencies = [dependency('unicorn', version: '>=2.0'), dependency('libelf'), jansson, math]
