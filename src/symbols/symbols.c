/* Opens one ELF, and passes each lookup by address on to the image that holds the address. */
#include "symbols/internal.h"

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
