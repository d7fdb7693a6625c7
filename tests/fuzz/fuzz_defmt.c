/* defmt. The input is format strings, one a line, then an empty line and the stream. The strings
 * take the place of an ELF's. */
#include "decoders/defmt_frame.h"
#include "fuzz.h"

#define STRING_LIMIT 32

extern const struct swo_decoder swo_defmt_decoder;

static struct swo_defmt_table table;

WRAP(swo_symbols_defmt);
const struct swo_defmt_table *__wrap_swo_symbols_defmt(struct swo_symbols *symbols)
{
    (void)symbols;
    return &table;
}

/* A frame's length must not depend on what follows it, nor may a part of it ask for more. */
static void check_raw(const uint8_t *bytes, size_t size)
{
    size_t length = swo_defmt_read_frame(&table, bytes, size, NULL);
    if (!length || length > size)
        return;
    require(swo_defmt_read_frame(&table, bytes, length, NULL) == length);
    size_t needed = swo_defmt_read_frame(&table, bytes, length / 2, NULL);
    require(length > SWO_LOG_FRAME_LIMIT || (needed > length / 2 && needed <= length));
}

static void cut_all(const char *encoding, struct swo_fields stream)
{
    table.encoding = encoding;
    for (size_t size = 1; size <= stream.left;) {
        struct swo_log_line line = {0};
        struct swo_cut cut = swo_defmt_decoder.log->cut(NULL, stream.at, size, &line);
        bool more = cut.kind == SWO_CUT_MORE || cut.kind == SWO_CUT_TEXT;
        require(more ? cut.size > size : cut.size && cut.size <= size);
        stream.at += more ? 0 : cut.size;
        stream.left -= more ? 0 : cut.size;
        size = more ? cut.size : 1;
        swo_log_line_free(&line);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_fields input = {data, size, false}, formats = take_until(&input, "\n\n");
    struct swo_defmt_string strings[STRING_LIMIT];
    struct swo_defmt_flag flag = {.type = "F@a@1", .name = "A", .value = {1}};
    table = (struct swo_defmt_table){
        .version = "4", .strings = strings, .flags = &flag, .flag_count = 1};
    for (; formats.left && table.string_count < STRING_LIMIT; table.string_count++)
        strings[table.string_count] = (struct swo_defmt_string){.index = table.string_count + 1,
                                                                .format = take_text(&formats, "\n"),
                                                                .is_statement = true};
    if (table.string_count == STRING_LIMIT / 4)
        table.timestamp = strings[table.string_count - 1].format;
    check_raw(input.at, input.left);
    cut_all("raw", input);
    cut_all("rzcobs", input);
    for (size_t i = 0; i < table.string_count; i++)
        free((char *)strings[i].format);
    return 0;
}
