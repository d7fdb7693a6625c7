executable('make-stream', 'make_stream.c')
executable('decode-only', 'decode_only.c', dependencies: core)
executable('unwind-snapshots', 'unwind_snapshots.c', dependencies: core)
executable('run-image', 'run_image.c', dependencies: board_model, include_directories: '../board')
