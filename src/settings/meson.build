core_sources += files(
  'config_file.c',
  'config_save.c',
  'config_text.c',
  'image_files.c',
  'settings.c',
  'table.c',
)
