core_sources += files(
  'child.c',
  'locate.c',
  'socket.c',
  'usb.c',
  'wait.c',
  'wall_clock.c',
)
