/* Starting from another model, and moving weights to and from PyTorch. See docs/transfer.md.
 *
 * A *pattern* chooses the stored nodes (parameters, statistics, running moments) whose names match
 * it, wholly or up to a dot: "encoder" chooses "encoder.lstm.W". It may hold the shell's *, ? and
 * [...], and case is ignored. A pattern that chooses nothing is an error.
 *
 * Nothing here is collective. A `listener` may be NULL, and hears notes and warnings. */
#ifndef TUTTI_TRANSFER_H
#define TUTTI_TRANSFER_H

#include "tutti/model.h"

/* Sets `chosen[n]` for each node that the pattern chooses. `chosen` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_match(const tutti_graph *graph,
                                                        const char *pattern, bool *chosen);

/* The file's `from` is the network's `to`. Either is a name, or its start up to a dot, or empty. */
typedef struct tutti_renaming {
    const char *from, *to;
} tutti_renaming;

typedef struct tutti_load_options {
    const char *const *load; /* patterns that the file must have; with none, whatever it has */
    size_t n_load;
    const char *const *replace; /* patterns that are not loaded, and keep their values */
    size_t n_replace;
    const tutti_renaming *rename;
    size_t n_rename;
    tutti_listener listener;
    void *user;
} tutti_load_options;

/* Takes values by name from a model, a checkpoint, or a safetensors file with PyTorch's names and
 * layouts. An input's statistics, front end and tokens come along if a layer next to it does.
 * A shape that differs is an error, and a call that is refused changes no value. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_load_layers(tutti_model *model, const char *path,
                                                              const tutti_load_options *options);

/* Writes a state dict for PyTorch, and warns of the values that its modules have no place for. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_export_safetensors(const tutti_model *model,
                                                                     const char *path,
                                                                     tutti_listener listener,
                                                                     void *user);

typedef struct tutti_average_options {
    const char *const *paths; /* models or checkpoints of one network */
    size_t n_paths;
    size_t last; /* unless 0, the one path is a run's model, and stands for its last epochs */
    tutti_listener listener;
    void *user;
} tutti_average_options;

/* Writes a model whose values are the means of theirs, taken in double precision. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_average_models(const tutti_average_options *options,
                                                           const char *path);

#endif
