core_sources += files(
  'checksums.c',
  'chunk.c',
  'cores.c',
  'database.c',
  'description.c',
  'draft_vfs.c',
  'edges.c',
  'indexer.c',
  'recording.c',
  'replay.c',
  'survey.c',
  'tiles.c',
  'writer.c',
)
core_libraries += dependency('zlib')
