/* What the files of this layer share. */
#ifndef SWO_SYMBOLS_INTERNAL_H
#define SWO_SYMBOLS_INTERNAL_H

#include <elfutils/libdw.h>
#include <libelf.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "symbols/spans.h"
#include "symbols/symbols.h"
#include "wire/packet.h"

#define SWO_FIRST_IRQ 16
/* Debug entries nested deeper than this are passed over. */
#define SWO_NESTING_LIMIT 128

/* One that takes up memory on the target. */
struct swo_section {
    const char *name;
    uint32_t address, size;
    const uint8_t *bytes; /* NULL where the file has none */
    bool code, in_ram, writable;
    uint8_t *starts; /* a bit for each halfword that starts an instruction; made on first use */
};

enum swo_symbol_kind {
    SWO_FUNCTION_SYMBOL,
    SWO_OBJECT_SYMBOL,
    SWO_LABEL_SYMBOL,
};

struct swo_symbol {
    uint32_t address, size;
    const char *linkage;
    enum swo_symbol_kind kind;
    unsigned binding;
    bool absolute;
};

/* From a $t or $d symbol to the next, a section holds code or data. */
struct swo_mapping {
    uint32_t address;
    bool data;
};

struct swo_symbols {
    struct swo_buffer file;
    Elf *elf;
    Dwarf *dwarf;
    bool thumb;
    uint32_t entry;
    void *texts; /* a tsearch tree of the strings that lookups have returned */

    struct swo_section *sections;
    size_t section_count;
    struct swo_spans section_spans;
    struct swo_symbol *table; /* by address; at one address, the best name first */
    size_t symbol_count;
    struct swo_mapping *mappings; /* by address */
    size_t mapping_count;
    struct swo_function *functions; /* by address; each is demangled on first use */
    size_t function_count;
    struct swo_spans function_spans;

    /* Made on first use. */
    struct swo_units *units;
    struct swo_variables *variables;

    uint32_t vectors[SWO_EXCEPTION_COUNT]; /* as in the table; 0 where there is none */
    char *svd_names[SWO_EXCEPTION_COUNT];
};

/* A copy that lives as long as the symbols. Equal texts share one. */
const char *swo_symbols_keep(struct swo_symbols *symbols, const char *text);

/* image.c. Reads `file` into the sections, table and mappings. */
enum swo_status swo_image_read(struct swo_symbols *symbols, const char *name,
                               struct swo_error *err);
struct swo_section *swo_section_at(const struct swo_symbols *symbols, uint32_t address);
bool swo_is_data(const struct swo_symbols *symbols, uint32_t address);

/* demangle.c. Gives `linkage` itself if it is not mangled. */
const char *swo_demangle(struct swo_symbols *symbols, const char *linkage, bool parameters);

/* locate.c. The one symbol of that kind, or label, that answers best to `name`. */
enum swo_status swo_symbol_named(struct swo_symbols *symbols, const char *name,
                                 enum swo_symbol_kind kind, const struct swo_symbol **found,
                                 struct swo_error *err);

/* functions.c */
void swo_functions_collect(struct swo_symbols *symbols);

/* dwarf.c */
void swo_units_free(struct swo_units *units);
/* Start with `*cu` NULL. */
bool swo_dwarf_next_unit(const struct swo_symbols *symbols, Dwarf_CU **cu, Dwarf_Die *die);
/* Gets what the entry's parent returned; SWO_NO_ITEM at the top. */
typedef uint32_t swo_visit_fn(void *context, Dwarf_Die *die, uint32_t inherited);
void swo_dwarf_walk(Dwarf_Die *unit, swo_visit_fn *visit, void *context);

struct swo_statement {
    uint32_t address;
    unsigned line;
    const char *file;
};

/* The statements of every source whose path ends in `file`. Free the result. */
struct swo_statement *swo_statements_of(struct swo_symbols *symbols, const char *file,
                                        size_t *count);

/* variables.c */
void swo_variables_free(struct swo_variables *variables);

/* vectors.c */
void swo_vectors_read(struct swo_symbols *symbols);

/* svd.c. Fills `svd_names`. */
enum swo_status swo_svd_read(struct swo_symbols *symbols, const char *name, const uint8_t *bytes,
                             size_t size, struct swo_error *err);

static inline uint32_t swo_little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* From its first halfword (Armv7-M ARM, A5.1). */
static inline unsigned swo_thumb_size(const uint8_t *instruction)
{
    return instruction[1] >= 0xe8 ? 4 : 2;
}

#endif
