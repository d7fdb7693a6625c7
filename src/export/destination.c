#include "export/destination.h"

#include <string.h>

#include "os/file.h"
#include "os/path.h"

enum swo_status swo_destination_open(struct swo_destination *destination, const char *path,
                                     bool force, struct swo_error *err)
{
    *destination = (struct swo_destination){.path = path};
    if (strcmp(path, "-") == 0) {
        destination->out = stdout;
    } else if (swo_path_info(path).kind == SWO_PATH_STREAM) {
        destination->out = fopen(path, "we");
    } else {
        SWO_TRY(swo_draft_create(&destination->draft, path, force, err));
        destination->out = swo_file_write_stream(destination->draft.fd);
    }
    return destination->out ? SWO_OK : swo_fail_file(err, "write", path);
}

enum swo_status swo_destination_publish(struct swo_destination *destination, struct swo_error *err)
{
    FILE *out = destination->out;
    if (fflush(out) != 0 || ferror(out))
        return swo_fail_file(err, "write", out == stdout ? "the output" : destination->path);
    return destination->draft.target ? swo_draft_publish(&destination->draft, err) : SWO_OK;
}

void swo_destination_close(struct swo_destination *destination)
{
    if (destination->out && destination->out != stdout)
        fclose(destination->out);
    swo_draft_close(&destination->draft);
}
