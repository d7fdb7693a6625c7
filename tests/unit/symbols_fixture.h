/* Builds small ELFs with the Arm toolchain, in a folder that lasts as long as the test program. */
#ifndef SWO_TESTS_SYMBOLS_FIXTURE_H
#define SWO_TESTS_SYMBOLS_FIXTURE_H

#include "symbols/symbols.h"
#include "unit.h"

#define CORE_FLAGS "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
#define GCC "arm-none-eabi-gcc"
#define CLANG "clang --target=arm-none-eabi"
#define USUAL_LAYOUT "--defsym FLASH_AT=0x08000000 --defsym FAST_AT=0x20000000"

static char folder[] = "/tmp/swoscope-test-XXXXXX";

/* Runs in the folder, where $S is the fixtures' source. Returns the output until the next call. */
static inline SWO_PRINTF(1) char *shell(const char *format, ...)
{
    static struct swo_buffer output;
    char command[2048];
    int start = snprintf(command, sizeof command, "S=$PWD/tests/unit/symbols; cd %s && ", folder);
    va_list args;
    va_start(args, format);
    vsnprintf(command + start, sizeof command - start, format, args);
    va_end(args);
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    swo_buffer_clear(&output);
    swo_buffer_append(&output, "", 0);
    char block[4096];
    for (size_t got; (got = fread(block, 1, sizeof block, pipe));)
        swo_buffer_append(&output, block, got);
    if (pclose(pipe) != 0)
        fail_msg("failed: %s", command);
    return (char *)output.data;
}

static inline const char *in_folder(const char *name)
{
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static inline void compile(const char *compiler, const char *flags)
{
    shell("%s " CORE_FLAGS " -O2 -ffreestanding -ffunction-sections -fdata-sections "
          "-fno-exceptions %s -c \"$S\"/startup.S \"$S\"/program.c \"$S\"/filter.cpp",
          compiler, flags);
}

static inline void link_as(const char *name, const char *layout)
{
    shell("arm-none-eabi-ld --gc-sections --no-warn-rwx-segments -z noexecstack %s "
          "-T \"$S\"/link.ld startup.o program.o filter.o -o %s",
          layout, name);
}

static inline struct swo_symbols *open_elf(const char *name)
{
    struct swo_symbols *symbols;
    struct swo_error err;
    if (swo_symbols_open(in_folder(name), NULL, &symbols, &err) != SWO_OK)
        fail_msg("%s", err.message);
    return symbols;
}

static inline const struct swo_function *named(struct swo_symbols *symbols, const char *name)
{
    const struct swo_function *function = NULL;
    struct swo_error err;
    if (swo_symbols_function_named(symbols, name, &function, &err) != SWO_OK)
        fail_msg("%s", err.message);
    return function;
}

static inline int build_usual_elf(void **state __attribute__((unused)))
{
    if (!mkdtemp(folder))
        return -1;
    compile(GCC, "-g");
    link_as("usual.elf", USUAL_LAYOUT);
    return 0;
}

static inline int remove_folder(void **state __attribute__((unused)))
{
    shell("rm -r %s", folder);
    return 0;
}

#endif
