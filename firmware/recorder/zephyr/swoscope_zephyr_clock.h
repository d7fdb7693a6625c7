/* The recorder's clock on a core with no cycle counter. Zephyr reloads SysTick as it pleases, so
 * only the kernel can count it. */
#ifndef SWOSCOPE_ZEPHYR_CLOCK_H
#define SWOSCOPE_ZEPHYR_CLOCK_H

#include <zephyr/kernel.h>

/* Define SWOSCOPE_CLOCK_STEP if the kernel's timer is slower than the core. */
#define SWOSCOPE_CLOCK() (k_cycle_get_32() * SWOSCOPE_CLOCK_STEP)

#endif
