/* Stands in for libFuzzer in ordinary builds: runs a target once on each file in a folder. */
#include <glob.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
    require(argc == 2);
    char *pattern = swo_format("%s/*", argv[1]);
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct swo_buffer input = {0};
        fprintf(stderr, "%s\n", found.gl_pathv[i]);
        require(swo_buffer_read_file(&input, found.gl_pathv[i], SIZE_MAX, NULL) == SWO_OK);
        LLVMFuzzerTestOneInput(input.data, input.size);
        swo_buffer_free(&input);
    }
    globfree(&found);
    free(pattern);
    return 0;
}
