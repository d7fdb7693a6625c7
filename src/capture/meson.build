core_sources += files(
  'config_file.c',
  'config_save.c',
  'config_text.c',
  'identify.c',
  'message.c',
)
core_libraries += dependency('inih')
