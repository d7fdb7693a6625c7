/* One function's source and disassembly, with the samples on each line and instruction. Samples in
 * an inlined callee count for the line that calls it. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "estimate/shares.h"
#include "query/query.h"
#include "symbols/disassembly.h"
#include "symbols/frame_data.h"
#include "views/source.h"

#define LINES_BEFORE 3
#define LINES_AFTER 2
#define LINE_LIMIT 5000
#define LINE_BYTES_LIMIT 1000

struct listing {
    struct swo_symbols *symbols;
    const struct swo_tally *samples;
    const char *inlined; /* the name asked for, if it exists only as inlined copies */
    const char *file;    /* the function's own; NULL without line information */
    struct swo_tally line_samples, line_instructions;
    unsigned first_line, last_line;
    uint64_t total, size; /* samples, and bytes */
};

/* The frames up to the inlined copy that holds `address`; 0 if none does. */
static size_t frames_in_copy(const struct listing *listing, uint32_t address,
                             struct swo_frame frames[SWO_FRAME_LIMIT])
{
    size_t length = strlen(listing->inlined);
    for (size_t count = swo_symbols_frames_at(listing->symbols, address, frames); count-- > 1;) {
        const char *name = frames[count - 1].function;
        if (name && !strncmp(name, listing->inlined, length) && strchr("(", name[length]))
            return count;
    }
    return 0;
}

/* The function's own line at an address, or 0. */
static unsigned place(struct listing *listing, uint32_t address, json_t *row)
{
    struct swo_frame frames[SWO_FRAME_LIMIT];
    size_t count = swo_symbols_frames_at(listing->symbols, address, frames);
    count = listing->inlined ? frames_in_copy(listing, address, frames) : count;
    swo_json_set_text(row, "inlined", count > 1 ? frames[0].function : NULL);
    const struct swo_frame *own = &frames[count ? count - 1 : 0];
    if (!count || !own->file || !own->line)
        return 0;
    if (!listing->file)
        listing->file = own->file;
    return strcmp(listing->file, own->file) == 0 ? own->line : 0;
}

static void add_instruction(struct listing *listing, const struct swo_instruction *instruction,
                            json_t *row)
{
    uint64_t samples = 0;
    for (unsigned byte = 0; byte < instruction->size; byte++)
        samples += swo_tally_get(listing->samples, instruction->address + byte);
    listing->total += samples;
    listing->size += instruction->size;
    swo_json_set_count(row, "address", instruction->address);
    swo_json_set_count(row, "samples", samples);
    swo_json_set_text(row, "text", instruction->text);
    swo_json_set_text(row, "callee", instruction->callee);
    unsigned line = place(listing, instruction->address, row);
    if (instruction->is_data)
        line = 0;
    swo_json_set(row, "line", line ? json_integer(line) : json_null());
    if (!line)
        return;
    swo_tally_add(&listing->line_instructions, line, 1);
    if (samples)
        swo_tally_add(&listing->line_samples, line, samples);
    listing->first_line = listing->first_line ? SWO_MIN(listing->first_line, line) : line;
    listing->last_line = SWO_MAX(listing->last_line, line);
}

static void add_code(struct listing *listing, const struct swo_function *function, json_t *rows)
{
    size_t count;
    struct swo_instruction *code = swo_disassemble(listing->symbols, function, &count);
    struct swo_frame frames[SWO_FRAME_LIMIT];
    for (size_t i = 0; i < count; i++)
        if (!listing->inlined || frames_in_copy(listing, code[i].address, frames))
            add_instruction(listing, &code[i], swo_json_append_object(rows));
    free(code);
}

static void add_copies(struct listing *listing, json_t *rows)
{
    const struct swo_function *function = NULL;
    struct swo_frame frames[SWO_FRAME_LIMIT];
    for (size_t i = 0; (function = swo_symbols_function(listing->symbols, i)); i++) {
        uint32_t at = 0, size = SWO_MIN(function->size, SWO_DISASSEMBLY_LIMIT);
        while (at < size && !frames_in_copy(listing, function->address + at, frames))
            at += 2;
        if (at < size)
            add_code(listing, function, rows);
    }
}

static void add_line(const struct listing *listing, unsigned line, const char *text, size_t size,
                     json_t *row)
{
    struct swo_buffer valid = {0};
    size -= size && text[size - 1] == '\r';
    swo_text_append_utf8(&valid, text, SWO_MIN(size, LINE_BYTES_LIMIT));
    swo_json_set_count(row, "line", line);
    swo_json_set_count(row, "samples", swo_tally_get(&listing->line_samples, line));
    swo_json_set_count(row, "instructions", swo_tally_get(&listing->line_instructions, line));
    swo_json_set_text(row, "text", swo_buffer_text(&valid));
    swo_buffer_free(&valid);
}

/* Returns whether the source reaches the function's last line. */
static bool add_lines(const struct listing *listing, const struct swo_buffer *source, json_t *rows)
{
    const char *at = swo_buffer_text(source), *end = at + source->size;
    uint64_t line = 1, last = (uint64_t)listing->last_line + LINES_AFTER;
    for (; at < end && line <= last; line++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t size = (size_t)((newline ? newline : end) - at);
        if (line + LINES_BEFORE >= listing->first_line && json_array_size(rows) < LINE_LIMIT)
            add_line(listing, (unsigned)line, at, size, swo_json_append_object(rows));
        at += size + (newline != NULL);
    }
    return line > listing->last_line;
}

static void add_source(const struct listing *listing, const char *folder, json_t *result)
{
    json_t *rows = swo_json_add_array(result, "lines");
    swo_json_set_text(result, "file", listing->file);
    if (!listing->file) {
        swo_json_note(result, "info", "no_lines",
                      "The ELF has no line information for this function. Build it with -g.");
        return;
    }
    struct swo_buffer source = {0};
    switch (swo_source_read(listing->file, folder, &source)) {
    case SWO_FILE_READ:
        if (!add_lines(listing, &source, rows))
            swo_json_note(result, "warning", "source_changed",
                          "%s is shorter than when the firmware was built.", listing->file);
        break;
    case SWO_FILE_MISSING:
        swo_json_note(result, "info", "source_missing",
                      "%s was not found. Name the folder that holds it with --source-dir.",
                      listing->file);
        break;
    case SWO_FILE_OUTSIDE:
        swo_json_note(result, "info", "source_outside",
                      "%s lies outside %s, so it was not read. Allow it with --source-dir.",
                      listing->file, folder ? folder : "the current folder");
        break;
    case SWO_FILE_REFUSED:
        swo_json_note(result, "warning", "source_refused",
                      "%s is not named like a source file, so it was not read.", listing->file);
        break;
    }
    swo_buffer_free(&source);
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    if (!query->function)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "'query profile' lists the functions",
                             "annotate needs --function");
    struct listing listing = {.symbols = swo_recording_symbols(recording)};
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    listing.samples = &swo_shares_of(&selection).sampling.profile->addresses;

    json_t *rows = swo_json_add_array(result, "instructions");
    const struct swo_function *function = NULL;
    enum swo_status found =
        swo_symbols_function_named(listing.symbols, query->function, &function, err);
    if (found == SWO_OK) {
        add_code(&listing, function, rows);
    } else {
        listing.inlined = query->function;
        add_copies(&listing, rows);
        if (!json_array_size(rows))
            return found;
        swo_json_note(result, "info", "inlined_only",
                      "%s exists only inlined. These are all its copies.", query->function);
    }
    swo_json_set_text(result, "name", found == SWO_OK ? function->name : query->function);
    swo_json_set_number(result, "address", found == SWO_OK ? (double)function->address : NAN);
    swo_json_set_count(result, "size", found == SWO_OK ? function->size : listing.size);
    swo_json_set_count(result, "samples", listing.total);
    add_source(&listing, query->source_dir, result);
    swo_tally_free(&listing.line_samples);
    swo_tally_free(&listing.line_instructions);
    return SWO_OK;
}

const struct swo_view swo_view_annotate = {
    .name = "annotate",
    .help = "One function's source and disassembly, with samples per line: --function NAME.",
    .summarise = summarise,
};
