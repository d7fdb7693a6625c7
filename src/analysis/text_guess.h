/* Tells text from binary data by its recent bytes. RTT says nothing of what a channel carries. */
#ifndef SWO_ANALYSIS_TEXT_GUESS_H
#define SWO_ANALYSIS_TEXT_GUESS_H

#include "base/buffer.h"

#define SWO_TEXT_GUESS_WINDOW 1024
#define SWO_TEXT_GUESS_LEAST_ODD 3  /* a stray byte or two leave any text as it is */
#define SWO_TEXT_GUESS_ODD_SHARE 20 /* one in this many; random bytes have one in ten */
#define SWO_TEXT_GUESS_PLAIN_LINE 5

/* Zero-initialise. */
struct swo_text_guess {
    unsigned bytes, odd; /* both are halved now and then */
    bool in_line;
    unsigned plain_run; /* printable ASCII, in the line that is open or has just ended */
};

/* Odd are the control characters that no log holds. NULs may pad a line's end. */
static inline void swo_text_guess_add(struct swo_text_guess *guess, uint8_t byte)
{
    bool usual = byte >= ' ' || (byte >= '\a' && byte <= '\r') || byte == '\033';
    if (!byte && !guess->in_line && guess->bytes && !guess->odd)
        return;
    guess->odd += !usual;
    if (byte != '\n' && byte != '\r')
        guess->plain_run = byte >= ' ' && byte < 0x7f ? guess->in_line * guess->plain_run + 1 : 0;
    guess->in_line = byte != '\n' && byte != '\r';
    if (++guess->bytes < SWO_TEXT_GUESS_WINDOW)
        return;
    guess->bytes /= 2;
    guess->odd /= 2;
}

/* A poll that ends with a plain line outweighs what came before, such as rubbish at start-up. */
static inline void swo_text_guess_end_poll(struct swo_text_guess *guess)
{
    if (!guess->in_line && guess->plain_run >= SWO_TEXT_GUESS_PLAIN_LINE)
        guess->odd = 0;
    guess->plain_run = 0;
}

static inline bool swo_text_guess_is_binary(const struct swo_text_guess *guess)
{
    return guess->odd >= SWO_TEXT_GUESS_LEAST_ODD &&
           guess->odd * SWO_TEXT_GUESS_ODD_SHARE > guess->bytes;
}

static inline void swo_text_guess_save(const struct swo_text_guess *guess, struct swo_buffer *out)
{
    swo_put_numbers(out, (const uint64_t[]){guess->bytes, guess->odd, guess->in_line}, 3);
}

static inline void swo_text_guess_load(struct swo_text_guess *guess, struct swo_fields *in)
{
    guess->bytes = (unsigned)swo_get_at_most(in, SWO_TEXT_GUESS_WINDOW);
    guess->odd = (unsigned)swo_get_at_most(in, SWO_TEXT_GUESS_WINDOW);
    guess->in_line = swo_get_at_most(in, 1);
}

#endif
