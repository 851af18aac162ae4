/* Finding a network's values in a file that may name and lay them out otherwise. */
#ifndef TUTTI_STORE_TRANSFER_LOOKUP_H
#define TUTTI_STORE_TRANSFER_LOOKUP_H

#include "base/text.h"
#include "store/transfer/source.h"
#include "store/transfer/twins.h"
#include "tutti/transfer.h"

typedef struct tt_lookup {
    const tutti_graph *graph;
    TT_ARRAY(tutti_renaming) renamings;
    tt_weight_file source;
    tt_twins twins; /* has no pieces if the file is a model */
    json_t *used;   /* the names of the file's tensors that have been read, as keys */
    tt_arena arena;
} tt_lookup;

/* Fails if a renaming fits nothing, or rivals another. Close it even after a failure. */
TT_MUST_USE tutti_status tt_lookup_open(tt_lookup *lookup, const tutti_graph *graph,
                                        const char *path, const tutti_load_options *options);
void tt_lookup_close(tt_lookup *lookup);

/* What the file would call a name of the network. */
const char *tt_lookup_rename(tt_lookup *lookup, const char *name);
/* The name under which the file has the node's values, or with `*is_there` false, should. */
const char *tt_lookup_seek(tt_lookup *lookup, tutti_node number, bool *is_there);
/* Of a node that is there, in tutti's layout. `values` has room for them. */
TT_MUST_USE tutti_status tt_lookup_read(tt_lookup *lookup, tutti_node number, double *values);

/* Appends the names of the file's tensors that were not read, and counts them. */
size_t tt_lookup_list_unused(const tt_lookup *lookup, tt_text *names);

#endif
