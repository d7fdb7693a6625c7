/* Detection, OFLOW, Saleae's binary files and sigrok sessions, chosen by the first byte. */
#include <zip.h>

#include "import/oflow.h"
#include "importing.h"

static void unframe(struct swo_chunk *chunk, struct swo_fields input, uint32_t seed)
{
    struct swo_oflow *oflow = swo_oflow_create(chunk_sink(chunk), 0);
    struct swo_sink sink = swo_oflow_sink(oflow);
    for (size_t piece; input.left; input.at += piece, input.left -= piece) {
        piece = seed ? next_piece(&seed, input.left) : input.left;
        require(sink.bytes(sink.context, input.at, piece, NULL) == SWO_OK);
    }
    require(swo_oflow_finish(oflow, NULL) == SWO_OK);
    swo_oflow_destroy(oflow);
}

/* As it comes over TCP: any split must give the same. */
static void receive_oflow(struct swo_fields input)
{
    struct swo_chunk whole = {0}, split = {0};
    unframe(&whole, input, 0);
    unframe(&split, input, input.left + 1);
    require_same_and_free(&whole, &split);
}

/* Packs the parts between pairs of form feeds: edits to an archive would only break checksums. */
static void pack_session(struct swo_buffer *archive, struct swo_fields input)
{
    static const char *const names[] = {"metadata", "logic-1-1", "logic-1-2"};
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    zip_source_keep(memory);
    for (size_t i = 0; i < SWO_COUNT(names); i++) {
        struct swo_fields part = take_until(&input, "\f\f");
        zip_int64_t index =
            zip_file_add(zip, names[i], zip_source_buffer(zip, part.at, part.left, 0), 0);
        zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
    }
    zip_stat_t about;
    require(zip_close(zip) == 0 && zip_source_stat(memory, &about) == 0);
    zip_source_open(memory);
    zip_source_read(memory, swo_buffer_extend(archive, about.size), about.size);
    zip_source_close(memory);
    zip_source_free(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {NULL, "oflow", "saleae-binary", "sigrok"};
    struct swo_fields input = {data, size, false};
    const char *format = formats[take_byte(&input) % SWO_COUNT(formats)];
    struct swo_buffer archive = {0};
    if (format && strcmp(format, "oflow") == 0)
        receive_oflow(input);
    if (format && strcmp(format, "sigrok") == 0) {
        pack_session(&archive, input);
        input = fields_of(&archive);
    }
    struct swo_chunk chunk = {0};
    import_into(&chunk, format, input.at, input.left);
    swo_chunk_free(&chunk);
    swo_buffer_free(&archive);
    return 0;
}
