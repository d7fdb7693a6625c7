#include "views/console_frames.h"

#include "base/alloc.h"

/* A capture may begin in the middle of a frame, which is no damage. */
static void end_damaged(struct swo_console_queue *queue, struct swo_console_frames *frames,
                        struct swo_console_line *line)
{
    swo_log_line_free(&line->log);
    swo_buffer_printf(&line->log.text, "(a %s frame that is damaged, or of another build)",
                      frames->decoder->format);
    line->lossy = true;
    line->wanted &= frames->in_step && !frames->searching;
    swo_console_end_line(queue, line->stream.id);
}

static void end_as_text(struct swo_console_queue *queue, const struct swo_buffer *bytes,
                        struct swo_console_line *line)
{
    size_t size = bytes->size;
    while (size && (bytes->data[size - 1] == '\n' || bytes->data[size - 1] == '\r'))
        size--;
    swo_buffer_append(&line->log.text, bytes->data, size);
    swo_console_end_line(queue, line->stream.id);
}

/* Returns how many bytes it used. */
static size_t cut_frame(struct swo_console_queue *queue, struct swo_console_frames *frames,
                        struct swo_symbols *symbols, struct swo_console_line *line)
{
    const struct swo_buffer *bytes = &frames->bytes;
    struct swo_cut cut = frames->decoder->log->cut(symbols, bytes->data, bytes->size, &line->log);
    if (cut.kind == SWO_CUT_TEXT && !frames->by_name && !frames->has_line) {
        end_as_text(queue, bytes, line);
        return bytes->size;
    }
    if (cut.kind == SWO_CUT_MORE || cut.kind == SWO_CUT_TEXT) {
        frames->needed = cut.size;
        if (cut.size <= SWO_LOG_FRAME_LIMIT)
            return 0;
        cut = (struct swo_cut){SWO_CUT_NO_START, bytes->size};
    }
    if (cut.kind == SWO_CUT_LINE)
        swo_console_end_line(queue, line->stream.id);
    else if (cut.kind == SWO_CUT_PADDING)
        swo_console_drop_line(queue, line->stream.id);
    else
        end_damaged(queue, frames, line);
    frames->has_line |= cut.kind == SWO_CUT_LINE;
    frames->searching = cut.kind == SWO_CUT_NO_START;
    frames->in_step |= !frames->searching;
    return cut.size;
}

void swo_console_take_frame_byte(struct swo_console_queue *queue, struct swo_console_frames *frames,
                                 struct swo_symbols *symbols, const struct swo_packet *packet,
                                 uint8_t byte, uint64_t position)
{
    swo_buffer_append(&frames->bytes, &byte, 1);
    while (frames->bytes.size && frames->bytes.size >= frames->needed) {
        size_t used =
            cut_frame(queue, frames, symbols, swo_console_open_line(queue, packet, position));
        if (used) {
            swo_buffer_consume(&frames->bytes, used);
            frames->needed = 0;
        }
    }
}

void swo_console_end_frames(struct swo_console_queue *queue, struct swo_console_frames *frames,
                            unsigned stream)
{
    swo_console_drop_line(queue, stream);
    swo_buffer_free(&frames->bytes);
    frames->needed = 0;
    frames->in_step = frames->searching = false;
}
