/* Writes a recording of eight polled floats, as a capture at 168 MHz would, for the benchmarks.
 *
 *   make-polled FILE SECONDS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/writer.h"
#include "timeline/variables.h"

#define CLOCK_HZ 168000000
#define RATE_HZ 400
#define VARIABLES 8
#define ROUNDS_A_MARK 40

static enum swo_status declare(const struct swo_sink *sink, struct swo_buffer *data,
                               struct swo_error *err)
{
    for (unsigned i = 0; i < VARIABLES; i++) {
        struct swo_polled_variable variable = {.type_name = "float",
                                               .address = 0x20000000 + 4 * i,
                                               .size = 4,
                                               .encoding = SWO_AS_FLOAT};
        snprintf(variable.name, sizeof variable.name, "wave[%u]", i);
        swo_buffer_clear(data);
        swo_polled_save(&variable, data);
        struct swo_sideband record = {
            .kind = SWO_SIDEBAND_VARIABLE, .id = i, .data = data->data, .size = data->size};
        SWO_TRY(sink->sideband(sink->context, &record, err));
    }
    return SWO_OK;
}

/* Waves with noise, which hardly compress. */
static enum swo_status sample(const struct swo_sink *sink, struct swo_buffer *data, uint64_t round,
                              struct swo_error *err)
{
    swo_buffer_clear(data);
    for (unsigned i = 0; i < VARIABLES; i++) {
        float value = (float)(i + sin((double)round / RATE_HZ * (i + 1)) + drand48() / 10);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        swo_polled_value_save((struct swo_polled_value){i, SWO_AS_FLOAT, bits}, data);
    }
    struct swo_sideband record = {.kind = SWO_SIDEBAND_VALUES,
                                  .cycles = round * (CLOCK_HZ / RATE_HZ) + lrand48() % 100000,
                                  .host_ns = round * (1000000000 / RATE_HZ),
                                  .data = data->data,
                                  .size = data->size};
    SWO_TRY(sink->sideband(sink->context, &record, err));
    struct swo_sideband mark = {
        .kind = SWO_SIDEBAND_MARK, .cycles = record.cycles, .host_ns = record.host_ns};
    return (round + 1) % ROUNDS_A_MARK ? SWO_OK : sink->sideband(sink->context, &mark, err);
}

static enum swo_status make(const char *path, uint64_t rounds, struct swo_settings *settings,
                            struct swo_buffer *data, struct swo_error *err)
{
    SWO_TRY(swo_settings_set(settings, "clock", "168M", err));
    SWO_TRY(swo_settings_set(settings, "timestamps", "off", err));
    struct swo_writer_options options = {
        .path = path, .force = true, .framing = SWO_FRAMING_RAW, .settings = settings};
    struct swo_writer *writer;
    SWO_TRY(swo_writer_create(&options, &writer, err));
    struct swo_sink sink = swo_writer_sink(writer);
    enum swo_status status = declare(&sink, data, err);
    for (uint64_t round = 0; status == SWO_OK && round < rounds; round++)
        status = sample(&sink, data, round, err);
    return swo_writer_close(writer, err);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: make-polled FILE SECONDS\n", stderr);
        return 2;
    }
    struct swo_settings settings;
    struct swo_buffer data = {0};
    struct swo_error err = {0};
    swo_settings_init(&settings);
    enum swo_status status =
        make(argv[1], strtoull(argv[2], NULL, 10) * RATE_HZ, &settings, &data, &err);
    if (status != SWO_OK)
        fprintf(stderr, "make-polled: %s\n", err.message);
    swo_settings_free(&settings);
    swo_buffer_free(&data);
    return status != SWO_OK;
}
