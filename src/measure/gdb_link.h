/* The target's memory, through the connection of the GDB that we serve. */
#ifndef SWO_MEASURE_GDB_LINK_H
#define SWO_MEASURE_GDB_LINK_H

#include "link/link.h"
#include "measure/gdb_agent.h"

/* Holds nothing to release. A write waits for the next read or swo_gdb_ask, and keeps its place. */
struct swo_gdb_link {
    struct swo_link link;
    struct swo_gdb *gdb;
};

void swo_gdb_link_init(struct swo_gdb_link *link, struct swo_gdb *gdb);

#endif
