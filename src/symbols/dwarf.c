/* Source lines and inlined calls. A compilation unit is read when an address first needs it.
 *
 * The linker leaves the debug information of discarded functions at address 0, where some parts
 * have code. So what starts at 0 counts only if the symbol table has that function there. */
#include <dwarf.h>
#include <string.h>

#include "symbols/internal.h"
#include "symbols/line_program.h"

/* A function, or a call that was inlined into its parent. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    const char *name; /* found on first use */
    uint32_t call_file, call_line;
};

struct compile_unit {
    struct swo_image *image;
    Dwarf_Die die;
    bool owns_zero, loaded;
    const char **files;
    size_t file_count;
    struct swo_line_row *rows; /* in the order of their sequences */
    size_t row_count, row_capacity;
    struct swo_spans row_spans;
    struct scope *scopes;
    size_t scope_count, scope_capacity;
    struct swo_spans scope_spans;
};

struct swo_units {
    struct compile_unit *all;
    size_t count;
    struct swo_spans spans;
    Elf_Data *line_programs;
};

static uint32_t number_of(Dwarf_Die *die, unsigned name, uint32_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *linkage_of(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    name = name ? name : text_of(die, DW_AT_MIPS_linkage_name);
    return name ? name : text_of(die, DW_AT_name);
}

/* Whether the symbol table has this function at address 0, with this size. */
static bool is_at_zero(const struct swo_image *image, Dwarf_Die *function, Dwarf_Addr end)
{
    const char *name = linkage_of(function);
    for (size_t i = 0; name && i < image->symbol_count && !image->table[i].address; i++) {
        const struct swo_symbol *symbol = &image->table[i];
        if (symbol->kind == SWO_FUNCTION_SYMBOL && (!symbol->size || symbol->size == end) &&
            strstr(symbol->linkage, name))
            return true;
    }
    return false;
}

/* Returns the new scope, or SWO_NO_ITEM if it has no code in the program. */
static uint32_t add_scope(struct compile_unit *unit, Dwarf_Die *die, uint32_t parent)
{
    size_t before = unit->scope_spans.count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (!start && parent == SWO_NO_ITEM) {
            if (!is_at_zero(unit->image, die, end))
                continue;
            unit->owns_zero = true;
        }
        swo_spans_add(&unit->scope_spans, start, end, unit->scope_count);
    }
    if (unit->scope_spans.count == before)
        return SWO_NO_ITEM;
    unit->scopes =
        swo_grow(unit->scopes, &unit->scope_capacity, unit->scope_count + 1, sizeof *unit->scopes);
    unit->scopes[unit->scope_count] = (struct scope){
        .die = *die,
        .parent = parent,
        .call_file = number_of(die, DW_AT_call_file, UINT32_MAX),
        .call_line = number_of(die, DW_AT_call_line, 0),
    };
    return unit->scope_count++;
}

static uint32_t visit_scope(void *context, Dwarf_Die *die, uint32_t parent)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram)
        return add_scope(context, die, SWO_NO_ITEM);
    if (tag != DW_TAG_inlined_subroutine || parent == SWO_NO_ITEM)
        return parent;
    uint32_t scope = add_scope(context, die, parent);
    return scope == SWO_NO_ITEM ? parent : scope;
}

void swo_dwarf_walk(Dwarf_Die *unit, swo_visit_fn *visit, void *context)
{
    Dwarf_Die path[SWO_NESTING_LIMIT];
    uint32_t inherited[SWO_NESTING_LIMIT] = {SWO_NO_ITEM};
    Dwarf_Off reached = 0;
    int depth = dwarf_child(unit, &path[0]) == 0 ? 0 : -1;
    /* Entries come in file order. Sibling links that say otherwise could be followed for ever. */
    while (depth >= 0 && dwarf_dieoffset(&path[depth]) > reached) {
        reached = dwarf_dieoffset(&path[depth]);
        uint32_t passed_on = visit(context, &path[depth], inherited[depth]);
        if (depth + 1 < SWO_NESTING_LIMIT && dwarf_child(&path[depth], &path[depth + 1]) == 0)
            inherited[++depth] = passed_on;
        else
            while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
                depth--;
    }
}

static void take_sequence(void *context, const struct swo_line_row *rows, size_t count,
                          uint32_t end)
{
    struct compile_unit *unit = context;
    if (!rows->address) {
        const struct swo_function *last = swo_image_function_at(unit->image, end - 1);
        uint32_t own = swo_spans_find(&unit->scope_spans, end - 1);
        if (!unit->owns_zero || own == SWO_NO_ITEM || !last || last->address + last->size != end)
            return;
    }
    unit->rows =
        swo_grow(unit->rows, &unit->row_capacity, unit->row_count + count, sizeof *unit->rows);
    for (size_t i = 0; i < count && rows[i].address < end; i++) {
        swo_spans_add(&unit->row_spans, rows[i].address, i + 1 < count ? rows[i + 1].address : end,
                      unit->row_count);
        unit->rows[unit->row_count++] = rows[i];
    }
}

/* Removes "." and "folder/.." from a path, so that one file has one name. */
static void tidy_path(char *path)
{
    for (char *dot; (dot = strstr(path, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    for (char *up; path[0] == '/' && (up = strstr(path, "/../")) && up > path;)
        memmove(memrchr(path, '/', up - path), up + 3, strlen(up + 3) + 1);
}

static bool is_absolute(const char *path)
{
    return path[0] == '/' || (path[0] && path[1] == ':');
}

static void read_files(struct compile_unit *unit)
{
    Dwarf_Files *files;
    size_t count;
    if (unit->files || dwarf_getsrcfiles(&unit->die, &files, &count) != 0)
        return;
    const char *folder = text_of(&unit->die, DW_AT_comp_dir);
    unit->files = swo_alloc(count, sizeof *unit->files);
    unit->file_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        if (!name || !strcmp(name, "???"))
            continue;
        bool join = folder && is_absolute(folder) && !is_absolute(name);
        char *path = swo_format("%.4096s%s%.4096s", join ? folder : "", join ? "/" : "", name);
        tidy_path(path);
        unit->files[i] = swo_image_keep(unit->image, path);
        free(path);
    }
}

static void load_unit(struct compile_unit *unit)
{
    if (unit->loaded)
        return;
    unit->loaded = true;
    read_files(unit);
    swo_dwarf_walk(&unit->die, visit_scope, unit);
    swo_spans_sort(&unit->scope_spans);
    const Elf_Data *programs = unit->image->units->line_programs;
    uint32_t offset = number_of(&unit->die, DW_AT_stmt_list, UINT32_MAX);
    if (programs && programs->d_buf && offset < programs->d_size)
        swo_line_program_run((const uint8_t *)programs->d_buf + offset, programs->d_size - offset,
                             take_sequence, unit);
    swo_spans_sort(&unit->row_spans);
}

/* libdw has inflated the section by now, if it was compressed. */
Elf_Data *swo_dwarf_section(const struct swo_image *image, const char *wanted)
{
    Elf *elf = image->elf;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
        const char *name = elf_strptr(elf, names, elf32_getshdr(scn)->sh_name);
        if (name && name[0] == '.' && !strcmp(name + (name[1] == 'z' ? 2 : 1), wanted))
            return elf_getdata(scn, NULL);
    }
    return NULL;
}

/* Each unit's own ranges place it: clang and rustc write no .debug_aranges. */
static void place_unit(struct swo_units *units, struct compile_unit *unit, size_t index)
{
    Dwarf_Addr base, start, end;
    bool claims_zero = false;
    size_t before = units->spans.count;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit->die, at, &base, &start, &end)) > 0;) {
        claims_zero |= !start && end;
        if (start)
            swo_spans_add(&units->spans, start, end, index);
    }
    /* A unit need not say where its code is. Then its lines and functions do. */
    if (!claims_zero && units->spans.count == before) {
        load_unit(unit);
        const struct swo_spans *own = unit->row_count ? &unit->row_spans : &unit->scope_spans;
        for (size_t i = 0; i < own->count; i++)
            swo_spans_add(&units->spans, own->all[i].start, own->all[i].end, index);
    }
    if (!claims_zero || !swo_image_function_at(unit->image, 0))
        return;
    load_unit(unit);
    for (size_t i = 0; unit->owns_zero && i < unit->scope_spans.count; i++)
        swo_spans_add(&units->spans, unit->scope_spans.all[i].start, unit->scope_spans.all[i].end,
                      index);
}

static struct swo_units *units_of(struct swo_image *image)
{
    if (image->units)
        return image->units;
    struct swo_units *units = image->units = swo_alloc(1, sizeof *units);
    if (!image->dwarf)
        return units;
    units->line_programs = swo_dwarf_section(image, "debug_line");
    size_t capacity = 0;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; swo_dwarf_next_unit(image, &cu, &die); units->count++) {
        units->all = swo_grow(units->all, &capacity, units->count + 1, sizeof *units->all);
        units->all[units->count] = (struct compile_unit){.image = image, .die = die};
        place_unit(units, &units->all[units->count], units->count);
    }
    swo_spans_sort(&units->spans);
    return units;
}

bool swo_dwarf_next_unit(const struct swo_image *image, Dwarf_CU **cu, Dwarf_Die *die)
{
    /* Asking for the split unit as well would make libdw open the .dwo file that the ELF names. */
    while (image->dwarf && dwarf_get_units(image->dwarf, *cu, cu, NULL, NULL, die, NULL) == 0)
        if (die->addr)
            return true;
    return false;
}

void swo_units_free(struct swo_units *units)
{
    if (!units)
        return;
    for (size_t i = 0; i < units->count; i++) {
        struct compile_unit *unit = &units->all[i];
        free(unit->files);
        free(unit->rows);
        free(unit->row_spans.all);
        free(unit->scopes);
        free(unit->scope_spans.all);
    }
    free(units->all);
    free(units->spans.all);
    free(units);
}

static struct swo_frame frame_at(const struct compile_unit *unit, uint32_t file, uint32_t line)
{
    return (struct swo_frame){.file = file < unit->file_count ? unit->files[file] : NULL,
                              .line = line};
}

static const char *scope_name(struct swo_image *image, struct scope *scope)
{
    const char *linkage = scope->name ? NULL : linkage_of(&scope->die);
    if (linkage)
        scope->name = swo_demangle(image, linkage, true);
    return scope->name;
}

size_t swo_image_frames_at(struct swo_image *image, uint32_t address,
                           struct swo_frame frames[SWO_FRAME_LIMIT])
{
    const struct swo_function *function = swo_image_function_at(image, address);
    if (!function)
        return 0;
    frames[0] = (struct swo_frame){.function = function->name};
    struct swo_units *units = units_of(image);
    uint32_t at = swo_spans_find(&units->spans, address);
    if (at == SWO_NO_ITEM)
        return 1;
    struct compile_unit *unit = &units->all[at];
    load_unit(unit);
    at = swo_spans_find(&unit->row_spans, address);
    if (at != SWO_NO_ITEM)
        frames[0] = frame_at(unit, unit->rows[at].file, unit->rows[at].line);

    /* Past the limit, the calls nearest to the outermost function are left out. */
    size_t last = 0;
    at = swo_spans_find(&unit->scope_spans, address);
    for (; at != SWO_NO_ITEM && unit->scopes[at].parent != SWO_NO_ITEM;
         at = unit->scopes[at].parent) {
        struct scope *call = &unit->scopes[at];
        if (last + 1 < SWO_FRAME_LIMIT)
            frames[last++].function = scope_name(image, call);
        frames[last] = frame_at(unit, call->call_file, call->call_line);
    }
    frames[last].function = function->name;
    return last + 1;
}

static bool path_ends_with(const char *path, const char *tail)
{
    size_t size = path ? strlen(path) : 0, wanted = strlen(tail);
    if (!path || size < wanted || strcmp(path + size - wanted, tail) != 0)
        return false;
    return size == wanted || path[size - wanted - 1] == '/' || path[size - wanted - 1] == '\\';
}

struct swo_statement *swo_statements_of(struct swo_image *image, const char *file, size_t *count)
{
    struct swo_units *units = units_of(image);
    size_t capacity = 0;
    struct swo_statement *found = swo_grow(NULL, &capacity, 1, sizeof *found);
    *count = 0;
    file += strncmp(file, "./", 2) ? 0 : 2;
    for (size_t u = 0; u < units->count; u++) {
        struct compile_unit *unit = &units->all[u];
        read_files(unit);
        for (size_t i = 0; i < unit->file_count && !unit->loaded; i++)
            if (path_ends_with(unit->files[i], file))
                load_unit(unit);
        for (size_t i = 0; i < unit->row_count; i++) {
            const struct swo_line_row *row = &unit->rows[i];
            const char *path = frame_at(unit, row->file, row->line).file;
            if (!row->statement || !path_ends_with(path, file) ||
                !swo_image_function_at(image, row->address))
                continue;
            found = swo_grow(found, &capacity, *count + 1, sizeof *found);
            found[(*count)++] = (struct swo_statement){row->address, row->line, path};
        }
    }
    return found;
}
