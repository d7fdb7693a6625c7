#include "cli/catalogue_args.h"

enum swo_status swo_args_open_catalogue(const struct swo_args *args, const char *path, bool own_elf,
                                        struct swo_catalogue *catalogue, struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    struct swo_query query;
    SWO_TRY(swo_args_open_path(args, path, own_elf, &recording, &query, err));
    SWO_TRY(swo_catalogue_load(catalogue, recording, query.window, err));
    if (query.window.from && swo_catalogue_find(catalogue, "cycles")->figure.value == 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "empty_window",
                             "give an earlier --from, or record for longer",
                             "%s ends before --from", path);
    return SWO_OK;
}

void swo_args_close_catalogue(struct swo_catalogue *catalogue)
{
    swo_catalogue_free(catalogue);
    if (catalogue->recording)
        swo_recording_close(catalogue->recording);
}
