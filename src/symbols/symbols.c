#include <search.h>
#include <string.h>

#include "symbols/internal.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *swo_symbols_keep(struct swo_symbols *symbols, const char *text)
{
    char **kept = tfind(text, &symbols->texts, compare_texts);
    if (!kept)
        kept = tsearch(swo_strdup(text), &symbols->texts, compare_texts);
    return kept ? *kept : "";
}

static enum swo_status read_elf(struct swo_symbols *symbols, const char *name,
                                struct swo_error *err)
{
    SWO_TRY(swo_image_read(symbols, name, err));
    swo_functions_collect(symbols);
    swo_vectors_read(symbols);
    return SWO_OK;
}

static enum swo_status hand_over(enum swo_status status, struct swo_symbols *made,
                                 struct swo_symbols **symbols)
{
    *symbols = status == SWO_OK ? made : NULL;
    if (status != SWO_OK)
        swo_symbols_close(made);
    return status;
}

enum swo_status swo_symbols_open(const char *elf_path, const char *svd_path,
                                 struct swo_symbols **symbols, struct swo_error *err)
{
    struct swo_symbols *made = swo_alloc(1, sizeof *made);
    struct swo_buffer svd = {0};
    enum swo_status status = SWO_OK;
    if (elf_path)
        status = swo_buffer_read_file(&made->file, elf_path, SWO_ELF_LIMIT, err);
    if (elf_path && status == SWO_OK)
        status = read_elf(made, elf_path, err);
    if (svd_path && status == SWO_OK)
        status = swo_buffer_read_file(&svd, svd_path, SWO_SVD_LIMIT, err);
    if (svd_path && status == SWO_OK)
        status = swo_svd_read(made, svd_path, svd.data, svd.size, err);
    swo_buffer_free(&svd);
    return hand_over(status, made, symbols);
}

enum swo_status swo_symbols_load(const void *elf, size_t elf_size, const void *svd, size_t svd_size,
                                 struct swo_symbols **symbols, struct swo_error *err)
{
    *symbols = NULL;
    if (elf_size > SWO_ELF_LIMIT || svd_size > SWO_SVD_LIMIT)
        return swo_fail(err, SWO_BAD_INPUT, "too_large",
                        "the limits are %zu MiB for an ELF and %zu MiB for an SVD file",
                        SWO_ELF_LIMIT >> 20, SWO_SVD_LIMIT >> 20);
    struct swo_symbols *made = swo_alloc(1, sizeof *made);
    enum swo_status status = SWO_OK;
    if (elf_size) {
        swo_buffer_append(&made->file, elf, elf_size);
        status = read_elf(made, "the ELF", err);
    }
    if (svd_size && status == SWO_OK)
        status = swo_svd_read(made, "the SVD file", svd, svd_size, err);
    return hand_over(status, made, symbols);
}

void swo_symbols_close(struct swo_symbols *symbols)
{
    if (!symbols)
        return;
    swo_variables_free(symbols->variables);
    swo_units_free(symbols->units);
    for (size_t i = 0; i < symbols->section_count; i++)
        free(symbols->sections[i].starts);
    for (size_t i = 0; i < SWO_EXCEPTION_COUNT; i++)
        free(symbols->svd_names[i]);
    free(symbols->sections);
    free(symbols->section_spans.all);
    free(symbols->table);
    free(symbols->mappings);
    free(symbols->functions);
    free(symbols->function_spans.all);
    tdestroy(symbols->texts, free);
    dwarf_end(symbols->dwarf);
    elf_end(symbols->elf);
    swo_buffer_free(&symbols->file);
    free(symbols);
}

bool swo_symbols_have_elf(const struct swo_symbols *symbols)
{
    return symbols && symbols->elf;
}

const char *swo_symbols_shortcoming(const struct swo_symbols *symbols)
{
    if (!swo_symbols_have_elf(symbols))
        return NULL;
    if (!symbols->symbol_count)
        return "the ELF is stripped, so it names nothing; give the one that the linker wrote";
    if (!symbols->dwarf)
        return "the ELF has no debug information, so no lines or types; compile with -g, which "
               "does not change the code";
    return NULL;
}
