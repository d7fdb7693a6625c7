/* An SVD file. Saving ASCII text as UTF-16 must change no name. */
#include "fuzz.h"
#include "symbols/parts.h"

static bool list_names(struct swo_buffer *names, const void *svd, size_t size)
{
    struct swo_symbols *symbols;
    struct swo_error err = {0};
    if (!succeeded(swo_symbols_load(NULL, 0, svd, size, &symbols, &err), &err))
        return false;
    for (unsigned number = 0; number < SWO_EXCEPTION_COUNT; number++) {
        struct swo_exception_name found = swo_symbols_exception(symbols, number);
        require(found.name[0]);
        swo_buffer_append(names, found.name, strlen(found.name) + 1);
    }
    static const char *const paths[] = {"A.R", "B.C[1].R", "B->R.FB", "A"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        struct swo_svd_register found;
        if (succeeded(swo_symbols_register_named(symbols, paths[i], &found, &err), &err))
            require(found.size <= 8 && found.bit_offset + found.bit_size <= 8 * found.size);
    }
    swo_symbols_close(symbols);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_buffer narrow = {0}, wide = {0}, saved = {0};
    bool read = list_names(&narrow, data, size), ascii = size;
    swo_buffer_append(&saved, "\xfe\xff", 2);
    for (size_t i = 0; i < size; i++) {
        ascii &= data[i] && data[i] < 0x80;
        swo_buffer_append(&saved, (uint8_t[]){0, data[i]}, 2);
    }
    if (ascii)
        require(list_names(&wide, saved.data, saved.size) == read && same_bytes(&narrow, &wide));
    swo_buffer_free(&narrow);
    swo_buffer_free(&wide);
    swo_buffer_free(&saved);
    return 0;
}
