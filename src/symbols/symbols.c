/* Opens one ELF, and passes each lookup by address on to the image that holds the address. */
#include "symbols/internal.h"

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
    struct swo_symbols *made = swo_symbols_create(0);
    struct swo_buffer file = {0};
    enum swo_status status = SWO_OK;
    if (elf_path)
        status = swo_buffer_read_file(&file, elf_path, SWO_ELF_LIMIT, err);
    if (elf_path && status == SWO_OK)
        status = swo_symbols_add_image(made, elf_path, SWO_EVERY_CORE, &file, err);
    if (svd_path && status == SWO_OK)
        status = swo_buffer_read_file(&file, svd_path, SWO_SVD_LIMIT, err);
    if (svd_path && status == SWO_OK)
        status = swo_symbols_add_svd(made, svd_path, file.data, file.size, err);
    swo_buffer_free(&file);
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
    struct swo_symbols *made = swo_symbols_create(0);
    enum swo_status status = SWO_OK;
    if (elf_size) {
        struct swo_buffer file = {0};
        swo_buffer_append(&file, elf, elf_size);
        status = swo_symbols_add_image(made, "the ELF", SWO_EVERY_CORE, &file, err);
    }
    if (svd_size && status == SWO_OK)
        status = swo_symbols_add_svd(made, "the SVD file", svd, svd_size, err);
    return hand_over(status, made, symbols);
}

bool swo_symbols_have_elf(const struct swo_symbols *symbols)
{
    return swo_symbols_image_count(symbols) > 0;
}

const char *swo_symbols_shortcoming(const struct swo_symbols *symbols)
{
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        struct swo_image *image = symbols->images[i];
        const char *lack =
            !image->symbol_count
                ? "is stripped, so it names nothing; give the one that the linker wrote"
            : !image->dwarf ? "has no debug information, so no lines or types; compile with -g, "
                              "which does not change the code"
                            : NULL;
        if (!lack)
            continue;
        char *text = swo_format("%s %s", symbols->count > 1 ? image->name : "the ELF", lack);
        lack = swo_image_keep(image, text);
        free(text);
        return lack;
    }
    return NULL;
}

/* With one image, that saves a search. */
static struct swo_image *image_for(const struct swo_symbols *symbols, uint32_t address)
{
    return symbols && symbols->count == 1 ? symbols->images[0]
                                          : swo_symbols_image_at(symbols, address);
}

const struct swo_function *swo_symbols_function_at(struct swo_symbols *symbols, uint32_t address)
{
    struct swo_image *image = image_for(symbols, address);
    return image ? swo_image_function_at(image, address) : NULL;
}

size_t swo_symbols_frames_at(struct swo_symbols *symbols, uint32_t address,
                             struct swo_frame frames[SWO_FRAME_LIMIT])
{
    struct swo_image *image = image_for(symbols, address);
    return image ? swo_image_frames_at(image, address, frames) : 0;
}

enum swo_fit swo_symbols_fit(struct swo_symbols *symbols, uint32_t address)
{
    struct swo_image *image = image_for(symbols, address & ~1u);
    return image ? swo_image_fit(image, address) : SWO_OUTSIDE_CODE;
}

const uint8_t *swo_symbols_bytes_at(struct swo_symbols *symbols, uint32_t address, size_t *size)
{
    struct swo_image *image = image_for(symbols, address);
    *size = 0;
    return image ? swo_image_bytes_at(image, address, size) : NULL;
}
