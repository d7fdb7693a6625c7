cli_sources += files(
  'args.c',
  'cmd_gdbinit.c',
  'cmd_plan.c',
  'cmd_import.c',
  'commands.c',
  'config.c',
  'help.c',
  'main.c',
)
