/* What Linux tells of this process and its neighbours. It needs no help from the code that runs, so
 * it also sees into libraries. Without /proc, a process always seems to be at work. */
#ifndef TUTTI_COMM_HEALTH_PROCESS_H
#define TUTTI_COMM_HEALTH_PROCESS_H

#include "base/error.h"

typedef struct tt_thread_name {
    char text[16];
} tt_thread_name;

/* Leaves the calling thread, and those that it will start, out of what follows. */
tt_thread_name tt_process_overlook_thread(void);
/* Undoes that, given what it returned. The threads that were started since stay overlooked. */
void tt_process_heed_thread(tt_thread_name own);

/* The processor time of this process's threads and of its descendants, in nanoseconds. */
uint64_t tt_process_work(void);

enum { TT_BLOCKAGE_SIZE = 512 };

/* A system call in which a thread waits. */
typedef struct tt_blockage {
    char text[TT_BLOCKAGE_SIZE]; /* such as "opening a.scp"; empty if no file is involved */
    bool is_excused; /* it waits for a lock, or for whoever reads the output, such as a pager */
} tt_blockage;

void tt_process_find_blockage(tt_blockage *blockage);

typedef struct tt_process_id {
    uint64_t kernel;    /* differs between machines; 0 if unknown */
    uint64_t namespace; /* within which `pid` holds */
    int64_t pid;
} tt_process_id;

tt_process_id tt_process_self(void);
/* A descriptor that becomes readable when the other process ends; -1 if it is out of sight. */
int tt_process_follow(tt_process_id self, tt_process_id other);

#endif
