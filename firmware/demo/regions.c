/* A signal chain whose stages are marked, so that every run of each is counted. */
#include "chip.h"
#include "swoscope_counters.h"

#define BLOCK 32
#define TAPS 16
#define BLOCKS_PER_SECOND 100

static int16_t samples[TAPS + BLOCK], filtered[BLOCK];
volatile int16_t block_median;

void SysTick_Handler(void)
{
}

static void acquire(void)
{
    static uint32_t noise = 1;
    for (int i = 0; i < TAPS + BLOCK; i++) {
        noise = noise * 1664525U + 1013904223U;
        samples[i] = i < TAPS ? samples[BLOCK + i] : (int16_t)(noise >> 20);
    }
}

/* Takes the same time on any data. */
__attribute__((noinline)) static void fir(void)
{
    static const int16_t taps[TAPS] = {-2, -3, 0, 8, 20, 34, 46, 53, 53, 46, 34, 20, 8, 0, -3, -2};
    for (int i = 0; i < BLOCK; i++) {
        int32_t sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += samples[i + tap] * taps[tap];
        filtered[i] = (int16_t)(sum >> 8);
    }
}

/* An insertion sort, whose time depends on the data. */
__attribute__((noinline)) static int16_t median(void)
{
    for (int i = 1; i < BLOCK; i++) {
        int16_t value = filtered[i];
        int at = i;
        for (; at > 0 && filtered[at - 1] > value; at--)
            filtered[at] = filtered[at - 1];
        filtered[at] = value;
    }
    return filtered[BLOCK / 2];
}

int main(void)
{
    SYST_RVR = SystemCoreClock / BLOCKS_PER_SECOND - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    for (unsigned block = 1;; block++) {
        struct swoscope_run run;
        wait_for_interrupt();
        acquire();

        swoscope_begin(&run, "fir");
        fir();
        swoscope_end(&run);

        swoscope_begin(&run, "median");
        block_median = median();
        swoscope_end(&run);

        if (block % BLOCKS_PER_SECOND == 0)
            console_printf("block %u: median %d\n", block, block_median);
    }
}
