api_sources = files('api.c', 'decoder.c', 'events.c', 'recording.c', 'result.c')
api_exports = meson.current_source_dir() / 'exports.map'
