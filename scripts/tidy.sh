#!/bin/sh
# Runs clang-tidy on one file: as the build compiles it, or else as Cortex-M firmware.
set -eu
if grep -qF "\"file\": \"../$1\"" build/compile_commands.json; then
    exec clang-tidy --quiet -p build --extra-arg=-Wno-unknown-warning-option "$1"
fi
newlib=$(dirname "$(arm-none-eabi-gcc -print-file-name=libc.a)")/../include
# A file that needs more flags lists them in its folder's tidy_flags.txt.
extra=$(cat "$(dirname "$1")/tidy_flags.txt" 2>/dev/null || true)
# shellcheck disable=SC2086 # one word a flag
exec clang-tidy --quiet "$1" -- --target=arm-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard \
    -ffreestanding -isystem "$newlib" -Ifirmware -Ifirmware/demo $extra
