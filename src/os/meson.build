core_sources += files(
  'child.c',
  'descriptor.c',
  'draft.c',
  'locate.c',
  'socket.c',
  'usb.c',
  'wait.c',
  'wall_clock.c',
)
