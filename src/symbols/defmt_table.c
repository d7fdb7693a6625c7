#include "symbols/defmt_table.h"

#include <dwarf.h>
#include <string.h>

#include "base/json.h"
#include "symbols/internal.h"

#define VERSION_PREFIX "_defmt_version_ = "
#define ENCODING_PREFIX "_defmt_encoding_ = "
#define TAG_PREFIX "defmt_"

struct defmt_loader {
    struct swo_image *image;
    struct swo_defmt_table *table;
    size_t string_capacity, flag_capacity;
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *keep_and_free(struct swo_image *image, char *text)
{
    const char *kept = swo_image_keep(image, text);
    free(text);
    return kept;
}

/* `.defmt` takes up no memory on the target, so the image has not listed it. */
static bool read_flag_value(struct swo_image *image, uint32_t address, uint8_t value[16])
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf32_Shdr header = *elf32_getshdr(section);
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        if (!name || !after(name, ".defmt") || address < header.sh_addr)
            continue;
        uint64_t at = address - header.sh_addr;
        if (at + 16 > header.sh_size || header.sh_offset + at + 16 > image->file.size)
            continue;
        memcpy(value, image->file.data + header.sh_offset + at, 16);
        return true;
    }
    return false;
}

/* Its data reads "Type::order::NAME". */
static void add_flag(struct defmt_loader *loader, const json_t *fields, uint32_t address)
{
    struct swo_defmt_table *table = loader->table;
    const char *data = swo_json_get_text(fields, "data"), *order = strstr(data, "::");
    const char *name = order ? strstr(order + 2, "::") : NULL;
    const char *crate = swo_json_get_text(fields, "crate_name");
    struct swo_defmt_flag flag;
    if (!name || !read_flag_value(loader->image, address, flag.value))
        return;
    flag.order = (unsigned)strtoul(order + 2, NULL, 10);
    flag.name = swo_image_keep(loader->image, name + 2);
    flag.type = keep_and_free(loader->image, swo_format("%.*s@%s@%s%s%s", (int)(order - data), data,
                                                        swo_json_get_text(fields, "package"),
                                                        swo_json_get_text(fields, "disambiguator"),
                                                        crate[0] ? "@" : "", crate));
    table->flags =
        swo_grow(table->flags, &loader->flag_capacity, table->flag_count + 1, sizeof flag);
    table->flags[table->flag_count++] = flag;
}

static void add_string(struct defmt_loader *loader, const struct swo_symbol *symbol,
                       const char *tag, const char *format)
{
    static const char *const levels[] = {"trace", "debug", "info", "warn", "error"};
    struct swo_defmt_table *table = loader->table;
    struct swo_defmt_string string = {
        .index = symbol->address, .format = format, .symbol = symbol->linkage};
    for (size_t i = 0; i < SWO_COUNT(levels); i++)
        string.level = strcmp(tag, levels[i]) == 0 ? levels[i] : string.level;
    string.is_statement = string.level || strcmp(tag, "println") == 0;
    table->strings =
        swo_grow(table->strings, &loader->string_capacity, table->string_count + 1, sizeof string);
    table->strings[table->string_count++] = string;
}

static void add_symbol(struct defmt_loader *loader, const struct swo_symbol *symbol)
{
    json_t *fields = json_loads(symbol->linkage, 0, NULL);
    const char *tag = after(swo_json_get_text(fields, "tag"), TAG_PREFIX);
    const char *data = swo_image_keep(loader->image, swo_json_get_text(fields, "data"));
    if (tag && strcmp(tag, "timestamp") == 0)
        loader->table->timestamp = data;
    else if (tag && strcmp(tag, "bitflags_value") == 0)
        add_flag(loader, fields, symbol->address);
    else if (tag)
        add_string(loader, symbol, tag, data);
    json_decref(fields);
}

static int by_symbol(const void *a, const void *b)
{
    return strcmp(((const struct swo_defmt_string *)a)->symbol,
                  ((const struct swo_defmt_string *)b)->symbol);
}

static int by_index(const void *a, const void *b)
{
    uint32_t left = ((const struct swo_defmt_string *)a)->index;
    uint32_t right = ((const struct swo_defmt_string *)b)->index;
    return (left > right) - (left < right);
}

static int by_order(const void *a, const void *b)
{
    unsigned left = ((const struct swo_defmt_flag *)a)->order;
    unsigned right = ((const struct swo_defmt_flag *)b)->order;
    return (left > right) - (left < right);
}

/* A statement is a static variable, declared where the macro stands. */
static uint32_t locate_statement(void *context, Dwarf_Die *die, uint32_t inherited)
{
    struct defmt_loader *loader = context;
    Dwarf_Attribute attribute;
    if (dwarf_tag(die) != DW_TAG_variable)
        return inherited;
    struct swo_defmt_string key = {
        .symbol = dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute))};
    struct swo_defmt_string *string =
        key.symbol ? bsearch(&key, loader->table->strings, loader->table->string_count, sizeof key,
                             by_symbol)
                   : NULL;
    const char *file = string && string->is_statement ? dwarf_decl_file(die) : NULL;
    int line;
    if (file && dwarf_decl_line(die, &line) == 0) {
        string->file = swo_image_keep(loader->image, file);
        string->line = (unsigned)line;
    }
    return inherited;
}

static void index_strings(struct defmt_loader *loader)
{
    struct swo_defmt_table *table = loader->table;
    Dwarf_Die unit;
    qsort(table->strings, table->string_count, sizeof *table->strings, by_symbol);
    for (Dwarf_CU *cu = NULL; swo_dwarf_next_unit(loader->image, &cu, &unit);)
        swo_dwarf_walk(&unit, locate_statement, loader);
    qsort(table->strings, table->string_count, sizeof *table->strings, by_index);
}

static void look_at_symbol(struct defmt_loader *loader, const char *name, uint32_t address)
{
    struct swo_defmt_table *table = loader->table;
    /* Some linkers keep the quotes of defmt's linker script. */
    const char *version = after(name + (name[0] == '"'), VERSION_PREFIX);
    if (version)
        table->version =
            keep_and_free(loader->image, swo_format("%.*s", (int)strcspn(version, "\""), version));
    else if (after(name, ENCODING_PREFIX))
        table->encoding = name + strlen(ENCODING_PREFIX);
    else if (name[0] == '{')
        add_symbol(loader, &(struct swo_symbol){.address = address, .linkage = name});
    else
        table->uses_rtt |= strstr(name, "defmt_rtt") != NULL;
}

/* The image's own table holds only what has a place on the target. */
static void read_symbols(struct defmt_loader *loader)
{
    struct swo_image *image = loader->image;
    const Elf32_Shdr *header = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        header = elf32_getshdr(section)->sh_type == SHT_SYMTAB ? elf32_getshdr(section) : header;
    for (size_t i = 0; header && i < header->sh_size / sizeof(Elf32_Sym); i++) {
        Elf32_Sym symbol;
        memcpy(&symbol, image->file.data + header->sh_offset + i * sizeof symbol, sizeof symbol);
        const char *name = elf_strptr(image->elf, header->sh_link, symbol.st_name);
        if (name)
            look_at_symbol(loader, name, symbol.st_value);
    }
}

static struct swo_defmt_table *load(struct swo_image *image)
{
    struct swo_defmt_table *table = swo_alloc(1, sizeof *table);
    struct defmt_loader loader = {.image = image, .table = table};
    table->version = table->encoding = "";
    read_symbols(&loader);
    if (table->string_count)
        index_strings(&loader);
    if (table->flag_count)
        qsort(table->flags, table->flag_count, sizeof *table->flags, by_order);
    return table;
}

const struct swo_defmt_table *swo_symbols_defmt(struct swo_symbols *symbols)
{
    for (size_t i = 0; symbols && i < symbols->count; i++) {
        struct swo_image *image = symbols->images[i];
        if (!image->defmt)
            image->defmt = load(image);
        if (image->defmt->version[0])
            return image->defmt;
    }
    return NULL;
}

const struct swo_defmt_string *swo_defmt_string_at(const struct swo_defmt_table *table,
                                                   uint32_t index)
{
    struct swo_defmt_string key = {.index = index};
    return table->string_count
               ? bsearch(&key, table->strings, table->string_count, sizeof key, by_index)
               : NULL;
}

void swo_defmt_table_free(struct swo_defmt_table *table)
{
    if (!table)
        return;
    free(table->strings);
    free(table->flags);
    free(table);
}
