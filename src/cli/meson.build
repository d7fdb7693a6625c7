cli_sources += files(
  'args.c',
  'cmd_demo.c',
  'cmd_gdbinit.c',
  'cmd_import.c',
  'cmd_plan.c',
  'cmd_record.c',
  'cmd_stat.c',
  'commands.c',
  'config.c',
  'help.c',
  'live.c',
  'main.c',
)
