/* What one core's ELFs, and optionally an SVD file, say about addresses and exception numbers.
 * Every lookup takes NULL `symbols` and then finds nothing. Returned text lives as long as the
 * symbols do. Lookups fill caches, so one thread uses a `swo_symbols` at a time. */
#ifndef SWO_SYMBOLS_SYMBOLS_H
#define SWO_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define SWO_ELF_LIMIT ((size_t)512 << 20)
#define SWO_SVD_LIMIT ((size_t)64 << 20)
#define SWO_SYMBOL_LIMIT 2000000

struct swo_symbols;

/* Either path may be NULL. For several ELFs, see images.h and swo_settings_open_symbols. */
enum swo_status swo_symbols_open(const char *elf_path, const char *svd_path,
                                 struct swo_symbols **symbols, struct swo_error *err);
/* The same from memory, which is copied. Either size may be 0. */
enum swo_status swo_symbols_load(const void *elf, size_t elf_size, const void *svd, size_t svd_size,
                                 struct swo_symbols **symbols, struct swo_error *err);
void swo_symbols_close(struct swo_symbols *symbols);
bool swo_symbols_have_elf(const struct swo_symbols *symbols);
/* What the ELF lacks (symbols, or lines and types) and how to get it, for a note; or NULL. */
const char *swo_symbols_shortcoming(const struct swo_symbols *symbols);

struct swo_function {
    const char *name;    /* demangled */
    const char *linkage; /* as the symbol table spells it */
    const char *image;   /* the name of its ELF */
    uint32_t address;    /* without the Thumb bit */
    uint32_t size;
    bool in_ram; /* runs from another address than it is loaded at, or from writable memory */
};

const struct swo_function *swo_symbols_function_at(struct swo_symbols *symbols, uint32_t address);
/* By linkage name, demangled name, or demangled name without its parameters or outer scopes; an
 * alias finds the function too. An unknown or ambiguous name fails, naming the nearest or the
 * candidates. Here and below, "boot.elf!main" looks in one image only. */
enum swo_status swo_symbols_function_named(struct swo_symbols *symbols, const char *name,
                                           const struct swo_function **function,
                                           struct swo_error *err);

struct swo_frame {
    const char *function; /* demangled; NULL if unknown */
    const char *file;     /* NULL if unknown */
    unsigned line;        /* 0 if unknown */
};

#define SWO_FRAME_LIMIT 32

/* The inlined calls at `address`, innermost first, ending with the function that holds it. Each
 * frame's line is where that function is executing. Returns 0 outside every function. */
size_t swo_symbols_frames_at(struct swo_symbols *symbols, uint32_t address,
                             struct swo_frame frames[SWO_FRAME_LIMIT]);

/* A function, a label, "file:line" or "0xADDR", as the address of an instruction. A line without
 * code stands for the next one that has some; one with code in several functions fails. */
enum swo_status swo_symbols_locate(struct swo_symbols *symbols, const char *location,
                                   uint32_t *address, struct swo_error *err);

enum swo_fit {
    SWO_FITS,            /* an instruction starts here */
    SWO_OUTSIDE_CODE,    /* in no executable section */
    SWO_MID_INSTRUCTION, /* inside an instruction or a literal pool: a sign of another build */
};

enum swo_fit swo_symbols_fit(struct swo_symbols *symbols, uint32_t address);

/* The ELF's contents at a run address, with `*size` set to how many follow; or NULL. */
const uint8_t *swo_symbols_bytes_at(struct swo_symbols *symbols, uint32_t address, size_t *size);

enum swo_value_type {
    SWO_VALUE_UNKNOWN,
    SWO_VALUE_UNSIGNED,
    SWO_VALUE_SIGNED,
    SWO_VALUE_FLOAT,
    SWO_VALUE_BOOL,
    SWO_VALUE_POINTER,
    SWO_VALUE_AGGREGATE,
};

struct swo_variable {
    const char *name;
    const char *type_name; /* "int16_t"; NULL without DWARF */
    uint32_t address, size;
    enum swo_value_type type;
    unsigned bit_offset, bit_size; /* within those bytes; both 0 unless it is a bit-field */
};

/* A variable, or a path into one: "motor.pid.gain", "samples[3]". An unknown name fails, naming
 * the nearest. */
enum swo_status swo_symbols_variable_named(struct swo_symbols *symbols, const char *path,
                                           struct swo_variable *variable, struct swo_error *err);
/* A member, such as ".base.prio", of what the pointer at `path` points at. Its `address` is its
 * offset. */
bool swo_symbols_pointee_member(struct swo_symbols *symbols, const char *path, const char *steps,
                                struct swo_variable *member);

struct swo_enumerator {
    const char *name;
    uint64_t bits; /* in two's complement */
};

/* The named values of the variable at `path`, if it is an enum. Free the result. */
struct swo_enumerator *swo_symbols_enumerators(struct swo_symbols *symbols, const char *path,
                                               size_t *count);
/* The innermost scalar, else the variable, that holds `address`. */
bool swo_symbols_variable_at(struct swo_symbols *symbols, uint32_t address,
                             struct swo_variable *variable);
/* Every variable in RAM and the scalar members of structures, by name, for a picker. */
const struct swo_variable *swo_symbols_variables(struct swo_symbols *symbols, size_t *count);

struct swo_exception_name {
    char name[96];       /* "SysTick", "TIM2", "IRQ101"; "Thread" for 0 */
    const char *handler; /* the vector's function, by this vector's alias for it; NULL if unknown */
    const struct swo_function *function; /* that function; NULL if unknown */
};

/* A name that the firmware itself reported. It counts where the ELF and the SVD file give none. */
void swo_symbols_name_exception(struct swo_symbols *symbols, unsigned number, const char *name);
/* Works with NULL `symbols` too, from the architecture's names. */
struct swo_exception_name swo_symbols_exception(struct swo_symbols *symbols, unsigned number);

#endif
