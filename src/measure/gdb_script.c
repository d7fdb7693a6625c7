#include "measure/gdb_script.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "measure/gdb_template.h"
#include "measure/perfcount.h"
#include "os/locate.h"
#include "os/path.h"
#include "os/process.h"

#define FOLDER_MARK "@FOLDER@"

/* The folder's name goes into GDB commands, format strings and shell lines as it stands. */
static bool is_plain(const char *path)
{
    return path[0] == '/' && !strpbrk(path, "'\"\\%$\n\r") && !strstr(path, "@@");
}

/* GDB runs what it finds there, so no one else may write to it. */
static char *cache_folder(const char *name)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *cache = xdg && xdg[0] ? swo_strdup(xdg) : swo_format("%s/.cache", home ? home : "");
    char *ours = swo_format("%s/swoscope", cache);
    char *folder = swo_format("%s/%s", ours, name);
    bool usable = (home || xdg) && is_plain(folder);
    if (usable) {
        swo_folder_make_private(cache);
        swo_folder_make_private(ours);
        usable = swo_folder_make_private(folder);
    }
    free(cache);
    free(ours);
    if (usable)
        return folder;
    free(folder);
    return NULL;
}

/* One for each copy of the program (FNV-1a of its path), so that a script keeps to its own. */
static enum swo_status choose_folder(const char *program, char **folder, struct swo_error *err)
{
    uint32_t hash = 0x811c9dc5u;
    for (const char *at = program; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x01000193u;
    char name[16];
    snprintf(name, sizeof name, "gdb-%08x", hash);
    if ((*folder = cache_folder(name)))
        return SWO_OK;
    *folder = swo_format("/tmp/swoscope-%ld-%s", swo_user_id(), name);
    return swo_folder_make_private(*folder) ? SWO_OK
                                            : swo_fail_file(err, "make the folder", *folder);
}

static void write_subcommand(FILE *out, const struct swo_perfcount_command *command)
{
    fprintf(out, "\ndefine perfcount %s\n", command->name);
    for (int count = 0; count <= SWO_PERFCOUNT_WORDS; count++) {
        fprintf(out, "  if $argc %s %d\n    perfcount-run \"%s",
                count < SWO_PERFCOUNT_WORDS ? "==" : ">=", count, command->name);
        for (int i = 0; i < count; i++)
            fprintf(out, " $arg%d", i);
        fputs("\"\n  end\n", out);
    }
    if (strcmp(command->name, "advance") == 0) /* see perfcount_advance.c */
        fputs("  stepi\n", out);
    fprintf(out, "end\ndocument perfcount %s\n%s\nUsage: %s\n%s\nend\n", command->name,
            command->summary, command->usage, command->help);
}

static bool write_text(const char *path, const char *folder)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return false;
    const char *rest = SWO_GDB_TEMPLATE;
    for (const char *mark; (mark = strstr(rest, FOLDER_MARK)); rest = mark + strlen(FOLDER_MARK))
        fprintf(out, "%.*s%s", (int)(mark - rest), rest, folder);
    fputs(rest, out);
    for (const struct swo_perfcount_command *each = swo_perfcount_commands(); each->name; each++)
        write_subcommand(out, each);
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed;
}

/* Each file is renamed into place, as another GDB may be using it. */
static enum swo_status fill_folder(const char *folder, const char *program, const char *script,
                                   struct swo_error *err)
{
    char *draft = swo_format("%s/%ld.draft", folder, swo_process_id());
    char *shortcut = swo_format("%s/swoscope", folder);
    swo_path_remove(draft);
    bool done = swo_path_link(program, draft) && rename(draft, shortcut) == 0 &&
                write_text(draft, folder) && rename(draft, script) == 0;
    enum swo_status status = done ? SWO_OK : swo_fail_file(err, "write", script);
    swo_path_remove(draft);
    free(draft);
    free(shortcut);
    return status;
}

enum swo_status swo_gdb_script_write(char **path, struct swo_error *err)
{
    char *program = swo_locate_self(), *folder = NULL;
    *path = NULL;
    if (!program)
        return swo_fail(err, SWO_SYSTEM, "not_found", "the system does not say where swoscope is");
    enum swo_status status = choose_folder(program, &folder, err);
    if (status == SWO_OK) {
        *path = swo_format("%s/perfcount.gdb", folder);
        status = fill_folder(folder, program, *path, err);
    }
    free(program);
    free(folder);
    return status;
}
