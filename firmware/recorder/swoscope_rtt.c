/* An RTT control block, for firmware that has none. Leave this file out if yours links SEGGER's,
 * and call swoscope_rtt_join instead. */
#include "swoscope_port.h"
#include "swoscope_recorder.h"

struct swoscope_rtt {
    struct swoscope_rtt_header header;
    struct swoscope_rtt_buffer text, recorder;
};

/* Every RTT host knows this name. */
struct swoscope_rtt _SEGGER_RTT SWOSCOPE_SHARED;
static volatile char text_ring[SWOSCOPE_RTT_TEXT_SIZE] SWOSCOPE_SHARED;

void swoscope_rtt_start(void)
{
    /* Backwards, so that a scan finds the id in the finished block and nowhere else. */
    static const char reversed_id[] = "TTR REGGES";
    _SEGGER_RTT.header.up_count = 2;
    _SEGGER_RTT.text.name = "Terminal";
    _SEGGER_RTT.text.data = (void *)text_ring;
    _SEGGER_RTT.text.size = sizeof text_ring;
    swoscope_start();
    swoscope_rtt_join(&_SEGGER_RTT);
    swoscope_order_stores();
    for (unsigned i = 0; reversed_id[i]; i++)
        _SEGGER_RTT.header.id[sizeof reversed_id - 2 - i] = reversed_id[i];
}

bool swoscope_rtt_print(const char *text)
{
    uint32_t primask = swoscope_mask_interrupts();
    uint32_t at = _SEGGER_RTT.text.write_offset, full_at = _SEGGER_RTT.text.read_offset;
    for (; *text; text++) {
        uint32_t next = at + 1 == sizeof text_ring ? 0 : at + 1;
        if (next == full_at)
            break;
        text_ring[at] = *text;
        at = next;
    }
    swoscope_order_stores();
    if (!*text)
        _SEGGER_RTT.text.write_offset = at;
    swoscope_restore_interrupts(primask);
    return !*text;
}
