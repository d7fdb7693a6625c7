/* Decodes a file into dated packets and counts them: the timeline alone, with no analyses. */
#include <stdio.h>

#include "timeline/timeline.h"

static void count_packets(void *count, const struct swo_batch *batch)
{
    *(uint64_t *)count += batch->count;
}

int main(int argc, char **argv)
{
    static uint8_t block[1 << 18];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: decode-only FILE\n", stderr);
        return 2;
    }
    uint64_t count = 0;
    struct swo_timeline *timeline = swo_timeline_create(
        &(struct swo_timeline_options){.prescaler = 1, .bias = 1}, count_packets, &count);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        swo_timeline_feed(timeline, block, size);
    swo_timeline_finish(timeline);
    swo_timeline_destroy(timeline);
    fclose(file);
    printf("%llu\n", (unsigned long long)count);
    return 0;
}
