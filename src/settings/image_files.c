/* The files that --elf and --svd name. */
#include <string.h>

#include "base/alloc.h"
#include "settings/settings.h"

#define CORE_DIGITS 3

struct swo_image_file swo_image_file_parse(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits && digits <= CORE_DIGITS && text[digits] == '=' && text[digits + 1])
        return (struct swo_image_file){text + digits + 1, (int)strtol(text, NULL, 10)};
    return (struct swo_image_file){text, SWO_EVERY_CORE};
}

bool swo_image_file_runs_on(struct swo_image_file file, unsigned core)
{
    return file.core == SWO_EVERY_CORE || file.core == (int)core;
}

static enum swo_status load_into(struct swo_symbols *symbols, const struct swo_presentation *files,
                                 swo_read_file_fn *read, void *context, struct swo_buffer *contents,
                                 struct swo_error *err)
{
    for (size_t i = 0; i < files->image_count; i++) {
        const struct swo_image_file *image = &files->images[i];
        SWO_TRY(read(context, i, image->path, contents, err));
        SWO_TRY(swo_symbols_add_image(symbols, image->path, image->core, contents, err));
    }
    if (!files->svd)
        return SWO_OK;
    SWO_TRY(read(context, SWO_IMAGE_LIMIT, files->svd, contents, err));
    return swo_symbols_add_svd(symbols, files->svd, contents->data, contents->size, err);
}

enum swo_status swo_settings_load_symbols(const struct swo_settings *settings,
                                          swo_read_file_fn *read, void *context,
                                          struct swo_symbols **symbols, struct swo_error *err)
{
    struct swo_buffer contents = {0};
    *symbols = swo_symbols_create(settings->connection.core_index);
    enum swo_status status =
        load_into(*symbols, &settings->presentation, read, context, &contents, err);
    swo_buffer_free(&contents);
    if (status != SWO_OK) {
        swo_symbols_close(*symbols);
        *symbols = NULL;
    }
    return status;
}

static enum swo_status read_path(void *context, size_t index, const char *path,
                                 struct swo_buffer *contents, struct swo_error *err)
{
    (void)context;
    return swo_buffer_read_file(contents, path,
                                index < SWO_IMAGE_LIMIT ? SWO_ELF_LIMIT : SWO_SVD_LIMIT, err);
}

enum swo_status swo_settings_open_symbols(const struct swo_settings *settings,
                                          struct swo_symbols **symbols, struct swo_error *err)
{
    return swo_settings_load_symbols(settings, read_path, NULL, symbols, err);
}
