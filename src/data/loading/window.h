/* The chunks that are in memory, as unstacked frames, and the threads that load them. One thread at
 * a time uses the window: it says which chunks it wants, soonest first, and waits for those it
 * needs now. Many are loaded at once, so that slow reads overlap and hold up no minibatch. */
#ifndef TUTTI_DATA_LOADING_WINDOW_H
#define TUTTI_DATA_LOADING_WINDOW_H

#include "data/order/chunks.h"
#include "data/reader.h"

typedef struct tt_window tt_window;

TT_MUST_USE tutti_status tt_window_open(tt_corpus *corpus, const tt_chunks *chunks,
                                        tt_window **window);
void tt_window_close(tt_window *window);

/* Adds a chunk to the next list of wanted ones, unless it is there already. */
void tt_window_want(tt_window *window, uint32_t chunk);
/* Puts that list in force. Other chunks are dropped, unless the whole corpus fits the window. */
void tt_window_commit(tt_window *window);
bool tt_window_wants(const tt_window *window, uint32_t chunk);

/* Waits for a wanted chunk. Its frames, one set for each field, stay while it is wanted. */
TT_MUST_USE tutti_status tt_window_await(tt_window *window, uint32_t chunk,
                                         const tt_frames **fields);

/* Any thread may call these. The first passes on what loading has had to say since the last call.
 */
void tt_window_report(tt_window *window, tt_notifier notifier);
tt_read_counts tt_window_counts(tt_window *window);

#endif
