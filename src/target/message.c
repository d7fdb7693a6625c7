#include "target/message.h"

#include <stdarg.h>
#include <stdio.h>

void swo_say(const struct swo_messenger *to, enum swo_message_level level, const char *code,
             const char *format, ...)
{
    if (!to->message)
        return;
    char text[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    to->message(to->context, level, code, text);
}
