#include "timeline/slips.h"

#include "base/alloc.h"

enum {
    RESERVED_HEADER = 0x04,
    OVERFLOW_HEADER = 0x70,
    WRITES_BEFORE = 4,
    /* A timestamp may well follow a few writes, so it takes more to doubt one. */
    WRITES_BEFORE_STAMP = 8,
    WRITES_AFTER = 2,
    PORTS_PER_PAGE = 32,
    /* A page that lasts for no more packets than this can do little harm. */
    BRIEF_PAGE = 16,
};

static bool is_text(uint8_t byte)
{
    return (byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\r';
}

/* Whether `bytes` holds `count` byte writes of text, all with this header. */
static bool is_text_run(const uint8_t *bytes, size_t count, uint8_t header)
{
    for (size_t i = 0; i < count; i++)
        /* A write whose own payload is missing takes the next header for it. */
        if (bytes[2 * i] != header || !(is_text(bytes[2 * i + 1]) || bytes[2 * i + 1] == header))
            return false;
    return true;
}

bool swo_slips_mend_text(uint8_t *bytes, size_t size, const struct swo_packet *packets,
                         size_t count)
{
    bool found = false;
    for (size_t i = WRITES_BEFORE; i < count; i++) {
        size_t at = packets[i].offset;
        if (packets[i - 1].kind != SWO_STIMULUS || packets[i - 1].size != 1 ||
            bytes[at] == bytes[at - 2])
            continue;
        bool stamp = packets[i].kind == SWO_LOCAL_TIMESTAMP;
        size_t before = stamp ? WRITES_BEFORE_STAMP : WRITES_BEFORE;
        if (at < 2 * before || at + 2 * (size_t)WRITES_AFTER >= size || !is_text(bytes[at]) ||
            bytes[at] == OVERFLOW_HEADER || packets[i].kind == SWO_UNDECODED ||
            (stamp && bytes[at - 1] == '\n'))
            continue;
        if (is_text_run(bytes + at - 2 * before, before, bytes[at - 2]) &&
            is_text_run(bytes + at + 1, WRITES_AFTER, bytes[at - 2])) {
            bytes[at] = RESERVED_HEADER;
            found = true;
        }
    }
    return found;
}

static bool is_page(const struct swo_packet *packet)
{
    return packet->kind == SWO_EXTENSION && !packet->id && !packet->size;
}

/* The nearest stimulus packet's port within its page, or -1. */
static int port_near(const struct swo_packet *packets, size_t at, ptrdiff_t step, size_t known)
{
    for (size_t i = at; i < known; i += (size_t)step)
        if (packets[i].kind == SWO_STIMULUS)
            return packets[i].id % PORTS_PER_PAGE;
    return -1;
}

/* A stream that uses pages returns to page 0; a slip in text leaves the port as it was. */
static bool is_borne_out(const struct swo_packet *packets, size_t at, size_t known, bool ended)
{
    size_t end = at + 1;
    while (end < known && packets[end].kind != SWO_SYNC && !is_page(&packets[end]))
        end++;
    if (end < known && is_page(&packets[end]) && !packets[end].value)
        return true;
    return (end < known || ended) && end - at <= BRIEF_PAGE &&
           port_near(packets, at, -1, known) != port_near(packets, at, 1, end);
}

void swo_pages_apply(struct swo_pages *pages, struct swo_packet *packets, size_t count,
                     size_t known, bool ended, const struct swo_clock_scratch *scratch)
{
    for (size_t k = 0, from = 0; from < count; k++) {
        size_t to = k < scratch->rare_count ? SWO_MIN(scratch->rare[k], count) : count;
        for (size_t i = from; pages->page && i < to; i++)
            packets[i].id += packets[i].kind == SWO_STIMULUS ? PORTS_PER_PAGE * pages->page : 0;
        from = to + 1;
        if (to == count)
            break;
        struct swo_packet *rare = &packets[to];
        if (rare->kind == SWO_SYNC) {
            pages->page = 0;
        } else if (is_page(rare) && !rare->value) {
            pages->in_use |= pages->page != 0;
            pages->page = 0;
        } else if (is_page(rare) && (pages->in_use || is_borne_out(packets, to, known, ended))) {
            pages->page = rare->value;
        } else if (is_page(rare)) {
            rare->kind = SWO_UNDECODED;
            rare->value = 1;
            rare->flags |= SWO_APPROXIMATE | SWO_UNBOUNDED;
        }
    }
}
