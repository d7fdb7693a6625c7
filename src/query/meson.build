core_sources += files(
  'list.c',
  'selection.c',
  'task_events.c',
  'task_map.c',
  'task_selection.c',
)
