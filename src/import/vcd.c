/* A value change dump (IEEE 1364, section 18). Only one-bit signals are read. */
#include <math.h>
#include <string.h>

#include "import/format.h"
#include "import/lines.h"
#include "import/logic.h"

#define HINT "export the capture again, as VCD"
#define WORD_SIZE 64

struct dump {
    struct swo_lines lines;
    struct swo_logic *logic;
    char *rest; /* of the line */
    char ids[SWO_CHANNEL_LIMIT][WORD_SIZE];
    unsigned count;
    double tick; /* seconds */
    bool timed;
    double now;
    uint64_t levels, unknown;
};

/* NULL at the end. It lasts until the next call. */
static char *next_word(struct dump *dump, struct swo_error *err)
{
    for (;;) {
        char *word = dump->rest ? strtok_r(dump->rest, " \t", &dump->rest) : NULL;
        if (word)
            return word;
        dump->rest = NULL;
        if (!swo_lines_next(&dump->lines, err))
            return NULL;
        dump->rest = swo_lines_trimmed(&dump->lines);
    }
}

/* Reads up to $end, keeping the first `count` words. */
static void read_command(struct dump *dump, char words[][WORD_SIZE], size_t count,
                         struct swo_error *err)
{
    size_t at = 0;
    for (char *word; (word = next_word(dump, err)) && strcasecmp(word, "$end") != 0; at++)
        if (at < count)
            snprintf(words[at], WORD_SIZE, "%s", word);
}

static void read_timescale(struct dump *dump, struct swo_error *err)
{
    static const char *const units[] = {"s", "ms", "us", "ns", "ps", "fs"};
    char words[2][WORD_SIZE] = {0}, *unit;
    read_command(dump, words, 2, err);
    double number = strtod(words[0], &unit);
    for (size_t i = 0; i < SWO_COUNT(units); i++)
        if (!strcasecmp(*unit ? unit : words[1], units[i]))
            dump->tick = number / pow(1000, i);
    if (!(dump->tick > 0 && dump->tick <= 100))
        swo_lines_fail(&dump->lines, err, HINT, "'%s %s' is not a timescale", words[0], words[1]);
}

static void read_variable(struct dump *dump, struct swo_error *err)
{
    enum {
        TYPE,
        WIDTH,
        ID,
        NAME,
        MORE_NAME,
        WORDS
    };
    char words[WORDS][WORD_SIZE] = {0}, name[2 * WORD_SIZE];
    read_command(dump, words, WORDS, err);
    if (strcmp(words[WIDTH], "1") != 0 || dump->count == SWO_CHANNEL_LIMIT)
        return;
    snprintf(name, sizeof name, "%s%s%s", words[NAME], *words[MORE_NAME] ? " " : "",
             words[MORE_NAME]);
    swo_logic_name(dump->logic, dump->count, name);
    memcpy(dump->ids[dump->count++], words[ID], WORD_SIZE);
}

static void read_definitions(struct dump *dump, struct swo_error *err)
{
    for (char *word; (word = next_word(dump, err)) && strcasecmp(word, "$enddefinitions") != 0;) {
        if (!strcasecmp(word, "$timescale"))
            read_timescale(dump, err);
        else if (!strcasecmp(word, "$var"))
            read_variable(dump, err);
        else if (*word == '$' && strcasecmp(word, "$end") != 0)
            read_command(dump, NULL, 0, err);
    }
    if (!dump->tick)
        swo_lines_fail(&dump->lines, err, HINT, "the definitions end without a $timescale");
}

/* x is a level that was not captured. z leaves the last one standing. */
static void set_level(struct dump *dump, char level, const char *id)
{
    for (unsigned i = 0; id && i < dump->count && strchr("01xX", level); i++) {
        if (strcmp(dump->ids[i], id) != 0)
            continue;
        uint64_t others = ~(1ull << i);
        dump->levels = (dump->levels & others) | (uint64_t)(level == '1') << i;
        dump->unknown = (dump->unknown & others) | (uint64_t)(level == 'x' || level == 'X') << i;
    }
}

static void report_levels(struct dump *dump, struct swo_error *err)
{
    swo_logic_set_unknown(dump->logic, dump->unknown);
    if (dump->timed && dump->lines.status == SWO_OK)
        dump->lines.status =
            swo_logic_levels(dump->logic, dump->now * dump->tick, dump->levels, err);
}

static void advance_time(struct dump *dump, const char *word, struct swo_error *err)
{
    char *end;
    double time = strtod(word + 1, &end);
    if (end == word + 1 || *end || !(time >= 0 && time < 1e30))
        swo_lines_fail(&dump->lines, err, HINT, "'%.40s' is not a time", word);
    else if (time < dump->now)
        swo_lines_fail(&dump->lines, err, HINT, "time goes backwards");
    else if (time > dump->now)
        report_levels(dump, err);
    dump->now = time;
    dump->timed = true;
}

static void read_change(struct dump *dump, const char *word, struct swo_error *err)
{
    if (*word == '#') {
        advance_time(dump, word, err);
    } else if (strchr("01xXzZ", *word)) {
        set_level(dump, *word, word + 1);
        dump->timed = true;
    } else if (strchr("bBrRsS", *word)) {
        char level = word[*word == 'b' || *word == 'B' ? strlen(word) - 1 : 0];
        set_level(dump, level, next_word(dump, err));
    } else if (!strcasecmp(word, "$comment")) {
        read_command(dump, NULL, 0, err);
    } else if (*word != '$') {
        swo_lines_fail(&dump->lines, err, HINT, "'%.40s' is neither a time nor a value", word);
    }
}

static enum swo_status scan(struct swo_input *input, struct swo_logic *logic, struct swo_error *err)
{
    struct dump dump = {.logic = logic};
    swo_lines_open(&dump.lines, input);
    read_definitions(&dump, err);
    for (char *word; dump.lines.status == SWO_OK && (word = next_word(&dump, err));)
        read_change(&dump, word, err);
    report_levels(&dump, err);
    return swo_lines_close(&dump.lines);
}

static bool recognise(const struct swo_input *input)
{
    struct swo_lines lines;
    bool found = false;
    swo_lines_open_head(&lines, input);
    while (!found && swo_lines_next(&lines, NULL)) {
        const char *line = swo_lines_trimmed(&lines);
        found =
            *line == '$' && (strcasestr(line, "$timescale") || strcasestr(line, "$enddefinitions"));
    }
    swo_lines_close(&lines);
    return found;
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    return swo_logic_import(import, scan, err);
}

const struct swo_format swo_format_vcd = {"vcd", "a value change dump", recognise, read_file};
