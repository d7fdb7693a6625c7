/* Commands to `perfcount`, and what GDB answers it, in turn between form feeds. The linker puts the
 * functions below in place of GDB and of the pin. */
#include "fuzz.h"
#include "link/stream.h"
#include "measure/meter.h"
#include "measure/perfcount.h"

static struct swo_fields input;
static char *answer;

WRAP(swo_gdb_next_command);
WRAP(swo_gdb_finish);
WRAP(swo_gdb_allow_unmapped_access);
WRAP(swo_gdb_queue);
WRAP(swo_gdb_ask);
WRAP(swo_stream_open);
WRAP(swo_meter_measure_halt);

char *__wrap_swo_gdb_next_command(struct swo_gdb *gdb)
{
    (void)gdb;
    return input.left ? take_text(&input, "\f") : NULL;
}

void __wrap_swo_gdb_finish(struct swo_gdb *gdb, const char *text, bool failed)
{
    (void)gdb;
    require(!strpbrk(text, "\a\b\r\033") && (!failed || strstr(text, "perfcount: error: ")));
}

void __wrap_swo_gdb_allow_unmapped_access(struct swo_gdb *gdb)
{
    (void)gdb;
}

void __wrap_swo_gdb_queue(struct swo_gdb *gdb, const char *format, ...)
{
    (void)gdb, (void)format;
}

enum swo_status __wrap_swo_gdb_ask(struct swo_gdb *gdb, const char **text, struct swo_error *err)
{
    (void)gdb;
    if (!text)
        return SWO_OK;
    if (!input.left)
        return swo_fail(err, SWO_SYSTEM, "target_access", "GDB gave up");
    free(answer);
    *text = answer = take_text(&input, "\f");
    return SWO_OK;
}

enum swo_status __wrap_swo_stream_open(const char *name, double hz, struct swo_stream *stream,
                                       struct swo_error *err)
{
    (void)hz, (void)stream;
    return swo_fail(err, SWO_SYSTEM, "connect_failed", "there is no %s", name);
}

/* The real one waits for a core. */
enum swo_status __wrap_swo_meter_measure_halt(struct swo_link *link, unsigned times,
                                              struct swo_halt_cost *cost, struct swo_error *err)
{
    (void)link, (void)times, (void)err;
    *cost = (struct swo_halt_cost){.most.cycles = 2};
    return SWO_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct swo_fields){data, size, false};
    swo_perfcount_serve(NULL);
    return 0;
}
