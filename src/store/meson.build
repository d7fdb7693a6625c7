core_sources += files(
  'chunk.c',
  'database.c',
  'description.c',
  'indexer.c',
  'recording.c',
  'replay.c',
  'survey.c',
  'tiles.c',
  'writer.c',
)
