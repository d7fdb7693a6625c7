core_sources += files(
  'child.c',
  'draft.c',
  'locate.c',
  'socket.c',
  'usb.c',
  'wait.c',
  'wall_clock.c',
)
