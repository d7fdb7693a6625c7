core_libraries += dependency('libmicrohttpd', version: '>=0.9.74')
core_sources += files(
  'form.c',
  'guard.c',
  'http.c',
  'open_recordings.c',
  'page_state.c',
  'respond.c',
  'routes_capture.c',
  'routes_diff.c',
  'routes_files.c',
  'routes_plan.c',
  'routes_recording.c',
  'runner.c',
  'serve.c',
)
core_sources += custom_target('web-assets',
  input: meson.project_source_root() / 'web/scripts/build.js',
  output: 'assets.c',
  depfile: 'assets.d',
  command: [find_program('node'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
