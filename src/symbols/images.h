/* The images behind a `swo_symbols`: a bootloader and its application, secure and non-secure
 * firmware, or one program for each core. */
#ifndef SWO_SYMBOLS_IMAGES_H
#define SWO_SYMBOLS_IMAGES_H

#include "base/buffer.h"
#include "symbols/symbols.h"

#define SWO_IMAGE_LIMIT 16
#define SWO_EVERY_CORE (-1)

struct swo_image;

/* An empty set, whose lookups answer for that core. */
struct swo_symbols *swo_symbols_create(unsigned core);
/* Takes over `file`, which came from `path`. Fails if its code or constants overlap those of an
 * image that can run on the same core. Images may share RAM. */
enum swo_status swo_symbols_add_image(struct swo_symbols *symbols, const char *path, int core,
                                      struct swo_buffer *file, struct swo_error *err);
enum swo_status swo_symbols_add_svd(struct swo_symbols *symbols, const char *name,
                                    const uint8_t *bytes, size_t size, struct swo_error *err);

/* This core's images. The one in force comes first, and otherwise the one given last. */
size_t swo_symbols_image_count(const struct swo_symbols *symbols);
struct swo_image *swo_symbols_image(const struct swo_symbols *symbols, size_t index);
/* The image whose function, or else whose section, holds `address`; or NULL. */
struct swo_image *swo_symbols_image_at(const struct swo_symbols *symbols, uint32_t address);

/* The image whose vector table VTOR points to; NULL for a table in RAM, or an unknown one. */
struct swo_image *swo_symbols_image_of_table(const struct swo_symbols *symbols, uint32_t vtor);
/* Says which images ran, the likeliest last. They then name the interrupts, and answer first for
 * RAM that images share and for names that several have. With none, nothing is known. */
void swo_symbols_put_in_force(struct swo_symbols *symbols, struct swo_image *const *images,
                              size_t count);

/* Whether they put the same bytes at the same addresses, code in RAM and initial values included.
 */
bool swo_images_are_alike(const struct swo_image *a, const struct swo_image *b);

/* Code or constants that a running target holds just as the file does. */
struct swo_resident_bytes {
    uint32_t address, size;
    const uint8_t *bytes;
};

/* Steps through them by address; start with `*cursor` at 0. */
bool swo_image_next_resident(const struct swo_image *image, size_t *cursor,
                             struct swo_resident_bytes *resident);

/* The file's name, without its folder. */
const char *swo_image_name(const struct swo_image *image);

#endif
