cli_sources += files(
  'args.c',
  'cmd_plan.c',
  'commands.c',
  'config.c',
  'help.c',
  'main.c',
)
