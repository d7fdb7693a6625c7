#include "control.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLY(...) snprintf(reply, CONTROL_REPLY_SIZE, __VA_ARGS__)

#define DHCSR 0xE000EDF0u
#define DHCSR_RESUME 0xA05F0001u
#define DHCSR_HALT 0xA05F0003u

static bool parse_word(char **text, uint32_t *word)
{
    char *start = *text;
    unsigned long long value = strtoull(start, text, 0);
    *word = (uint32_t)value;
    return *text != start && value <= UINT32_MAX;
}

static bool set_switch(struct control *control, const char *name)
{
    struct probe *probe = control->probe;
    const struct {
        const char *on, *off;
        bool *flag;
    } switches[] = {
        {"unwire", "wire", &control->unwired},
        {"unplug", "plug", &control->unplugged},
        {"deny", "allow", &control->denied},
        {"connect", "disconnect", &probe->adi.connected},
    };
    for (size_t i = 0; i < sizeof switches / sizeof switches[0]; i++) {
        bool on = strcmp(name, switches[i].on) == 0;
        if (on || strcmp(name, switches[i].off) == 0) {
            *switches[i].flag = on;
            board_wire_pin(probe->board, !control->unwired && probe->adi.connected);
            return true;
        }
    }
    return false;
}

static void set_clock(struct board *board, const char *arguments, char *reply)
{
    uint32_t hz;
    if (board_parse_rate(arguments, &hz))
        board_set_clock(board, hz);
    else
        REPLY("error clock takes a rate, such as 48M");
}

static void read_word(struct board *board, char *arguments, char *reply)
{
    uint32_t address, value;
    if (!parse_word(&arguments, &address) || *arguments || address % 4)
        REPLY("error read takes the address of a word, such as 0x20000000");
    else if (board_read(board, 0, address, 4, &value))
        REPLY("ok 0x%08" PRIx32, value);
    else
        REPLY("error bus fault at 0x%08" PRIx32, address);
}

static void write_word(struct board *board, char *arguments, char *reply)
{
    uint32_t address, value;
    if (!parse_word(&arguments, &address) || !parse_word(&arguments, &value) || *arguments ||
        address % 4)
        REPLY("error write takes the address of a word and a value, such as 0x20000000 1");
    else if (!board_firmware_write(board, address, value))
        REPLY("error bus fault at 0x%08" PRIx32, address);
}

static void write_truth(struct board *board, const char *path, char *reply)
{
    struct board_error error;
    if (!*path)
        REPLY("error truth takes the file to write");
    else if (!board_write_truth(board, path, &error))
        REPLY("error %s", error.message);
}

static void drop(struct probe *probe, char *arguments, uint64_t unit, char *reply)
{
    uint32_t count;
    if (parse_word(&arguments, &count) && !*arguments)
        probe_swo_drop(probe, count * unit);
    else
        REPLY("error say how many to drop, such as 1");
}

void control_run(struct control *control, char *line, char reply[CONTROL_REPLY_SIZE])
{
    struct board *board = control->probe->board;
    line[strcspn(line, "\r")] = '\0';
    char *arguments = line + strcspn(line, " ");
    if (*arguments)
        *arguments++ = '\0';

    REPLY("ok");
    if (strcmp(line, "clock") == 0)
        set_clock(board, arguments, reply);
    else if (strcmp(line, "read") == 0)
        read_word(board, arguments, reply);
    else if (strcmp(line, "write") == 0)
        write_word(board, arguments, reply);
    else if (strcmp(line, "truth") == 0)
        write_truth(board, arguments, reply);
    else if (strcmp(line, "cycles") == 0)
        REPLY("ok %" PRIu64, control->probe->pacer.cycles);
    else if (strcmp(line, "time") == 0)
        REPLY("ok %" PRId64, control->probe->pacer.elapsed_ns);
    else if (strcmp(line, "drop") == 0)
        drop(control->probe, arguments, 1, reply);
    else if (strcmp(line, "drop-buffers") == 0)
        drop(control->probe, arguments, control->probe->swo_buffer, reply);
    else if (strcmp(line, "dropped") == 0)
        REPLY("ok %" PRIu64, probe_swo_dropped(control->probe));
    else if (strcmp(line, "halt") == 0)
        board_write(board, 0, DHCSR, 4, DHCSR_HALT);
    else if (strcmp(line, "resume") == 0)
        board_write(board, 0, DHCSR, 4, DHCSR_RESUME);
    else if (strcmp(line, "reset") == 0)
        board_press_reset(board);
    else if (strcmp(line, "quit") == 0)
        control->quit = true;
    else if (!set_switch(control, line))
        REPLY("error unknown command; use unwire, wire, clock, reset, unplug, plug, disconnect, "
              "connect, deny, allow, drop, drop-buffers, dropped, halt, resume, read, "
              "write, cycles, time, truth or quit");
}
