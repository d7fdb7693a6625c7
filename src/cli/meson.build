cli_sources += files(
  'args.c',
  'commands.c',
  'help.c',
  'main.c',
)
