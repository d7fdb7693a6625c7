core_sources += files(
  'kernel.c',
  'kinds.c',
  'task_block.c',
)
