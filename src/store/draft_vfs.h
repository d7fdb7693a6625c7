/* SQLite opens files only by name, and a draft has none. */
#ifndef SWO_STORE_DRAFT_VFS_H
#define SWO_STORE_DRAFT_VFS_H

/* Under this VFS the name is a draft's `fd`, in decimal, and the database has neither locks nor a
 * journal. Returns the name of the VFS. */
const char *swo_draft_vfs(void);

#endif
