/* Open files, by descriptor. A function that fails leaves the cause in errno. */
#ifndef SWO_OS_FILE_H
#define SWO_OS_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For reading; NULL is standard input. Reads may wait. -1 on failure. */
int swo_file_open(const char *path);
/* A file with no name, for writing and reading back. -1 on failure. */
int swo_file_open_temporary(void);
/* Each gives a second handle on the same file, to be closed by itself. */
int swo_file_duplicate(int fd);
FILE *swo_file_write_stream(int fd);
/* A pipe between two threads. Either end waits for the other. */
bool swo_file_pipe(int *reader, FILE **writer);

/* `*got` is 0 at the end. */
bool swo_file_read(int fd, void *bytes, size_t capacity, size_t *got);
bool swo_file_read_at(int fd, uint64_t offset, void *bytes, size_t capacity, size_t *got);
/* All of them. */
bool swo_file_write_at(int fd, uint64_t offset, const void *bytes, size_t size);
bool swo_file_truncate(int fd, uint64_t size);
bool swo_file_is_at_start(int fd);
bool swo_file_rewind(int fd);

#endif
