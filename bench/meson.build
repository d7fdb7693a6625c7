executable('make-stream', 'make_stream.c')
executable('decode-only', 'decode_only.c', dependencies: core)
executable('unwind-snapshots', 'unwind_snapshots.c', dependencies: core)
