# Gives GDB its `perfcount` command, from the swoscope on PATH. For ~/.gdbinit.
# GDB cannot source what a program prints, hence the link. `shell` runs $SHELL, hence `sh`.
shell sh -c 'mkdir -p ~/.cache/swoscope && ln -sf "$(swoscope gdbinit)" ~/.cache/swoscope/perfcount.gdb'
source ~/.cache/swoscope/perfcount.gdb
