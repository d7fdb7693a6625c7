#include "measure/gdb_link.h"

#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"

#define VALUE_TAG "value="

static struct swo_gdb *gdb_of(struct swo_link *link)
{
    return ((struct swo_gdb_link *)link)->gdb;
}

static const char *type_of(unsigned width)
{
    return width == 1 ? "unsigned char" : width == 2 ? "unsigned short" : "unsigned int";
}

static void queue_read(struct swo_gdb *gdb, uint32_t address, unsigned width)
{
    swo_gdb_queue(gdb, "printf \"" VALUE_TAG "%%u\\n\", *(%s *)0x%x", type_of(width), address);
}

static enum swo_status collect(struct swo_gdb *gdb, uint32_t *values, size_t count,
                               struct swo_error *err)
{
    const char *at = NULL;
    SWO_TRY(swo_gdb_ask(gdb, &at, err));
    for (size_t i = 0; i < count; i++) {
        if (!(at = strstr(at, "\n" VALUE_TAG)))
            return swo_fail(err, SWO_SYSTEM, "target_access", "GDB did not print what it read");
        at += strlen("\n" VALUE_TAG);
        values[i] = (uint32_t)strtoul(at, NULL, 10);
    }
    return SWO_OK;
}

static enum swo_status read_items(struct swo_link *link, struct swo_access access, uint8_t *data,
                                  struct swo_error *err)
{
    swo_gdb_queue(gdb_of(link), "echo \\n");
    for (size_t i = 0; i < access.count; i++)
        queue_read(gdb_of(link), access.address + (uint32_t)i * access.width, access.width);
    uint32_t *values = swo_alloc(access.count, sizeof *values);
    enum swo_status status = collect(gdb_of(link), values, access.count, err);
    for (size_t i = 0; i < access.count; i++)
        swo_put_little_endian(data + i * access.width, access.width, values[i]);
    free(values);
    return status;
}

static enum swo_status write_items(struct swo_link *link, struct swo_access access,
                                   const uint8_t *data, struct swo_error *err)
{
    (void)err;
    for (size_t i = 0; i < access.count; i++) {
        uint32_t value = swo_little_endian(data + i * access.width, access.width);
        swo_gdb_queue(gdb_of(link), "set var *(%s *)0x%x = 0x%x", type_of(access.width),
                      access.address + (uint32_t)i * access.width, value);
    }
    return SWO_OK;
}

static enum swo_status transfer(struct swo_link *link, struct swo_transfer *words, size_t count,
                                struct swo_error *err)
{
    size_t reads = 0;
    swo_gdb_queue(gdb_of(link), "echo \\n");
    for (size_t i = 0; i < count; i++) {
        reads += !words[i].write;
        if (words[i].write)
            SWO_TRY(swo_link_write32(link, words[i].address, words[i].value, err));
        else
            queue_read(gdb_of(link), words[i].address, 4);
    }
    uint32_t *values = swo_alloc(reads, sizeof *values);
    enum swo_status status = collect(gdb_of(link), values, reads, err);
    for (size_t i = 0, next = 0; i < count; i++)
        if (!words[i].write)
            words[i].value = values[next++];
    free(values);
    return status;
}

void swo_gdb_link_init(struct swo_gdb_link *link, struct swo_gdb *gdb)
{
    static const struct swo_link_ops ops = {
        .read = read_items, .write = write_items, .transfer = transfer};
    *link = (struct swo_gdb_link){
        .link = {.ops = &ops, .description = "GDB's own connection", .shared = true}, .gdb = gdb};
}
