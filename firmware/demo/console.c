/* Text over ITM port 0. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "chip.h"

void *_sbrk(ptrdiff_t bytes);

/* newlib links its allocator, though formatting into a buffer never calls it. */
void *_sbrk(ptrdiff_t bytes)
{
    (void)bytes;
    return (void *)-1;
}

static bool port_is_on(void)
{
    return (ITM_TCR & 1) && (ITM_TER & 1);
}

static void put_character(char character)
{
    while (port_is_on()) {
        if (ITM_PORT0 & 1) {
            *(volatile uint8_t *)&ITM_PORT0 = (uint8_t)character;
            return;
        }
    }
}

void console_printf(const char *format, ...)
{
    char line[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *next = line; *next; next++)
        put_character(*next);
}
