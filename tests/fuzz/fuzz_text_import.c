/* Hex, VCD and Saleae's CSV files, chosen by the first byte. Saving ASCII text as UTF-16 must
 * change nothing. */
#include "importing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"hex", "vcd", "saleae-serial", "saleae-digital", NULL};
    struct swo_fields input = {data, size, false};
    const char *format = formats[take_byte(&input) % SWO_COUNT(formats)];
    struct swo_chunk narrow = {0}, wide = {0};
    bool imported = import_into(&narrow, format, input.at, input.left);

    struct swo_buffer saved = {0};
    bool ascii = true;
    swo_buffer_append(&saved, "\xff\xfe", 2);
    for (size_t i = 0; i < input.left; i++) {
        ascii &= input.at[i] && input.at[i] < 0x80;
        swo_buffer_append(&saved, (uint8_t[]){input.at[i], 0}, 2);
    }
    if (format && ascii) {
        require(import_into(&wide, format, saved.data, saved.size) == imported);
        require_same_and_free(&narrow, &wide);
    }
    swo_chunk_free(&narrow);
    swo_buffer_free(&saved);
    return 0;
}
