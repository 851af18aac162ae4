/* Which sequences of tokens a search may give, as an automaton with at most one arc for each token
 * from each state. Where tokens are words it has one state. Where they are characters it is a tree
 * of the words' spellings, in which a space leads from the end of a word back to the start. */
#ifndef TUTTI_DECODE_LEXICON_H
#define TUTTI_DECODE_LEXICON_H

#include "data/formats/classes.h"

typedef struct tt_arc {
    uint32_t token, target;
    uint32_t next; /* from the same state, or TT_ABSENT */
} tt_arc;

typedef struct tt_lexicon_state {
    uint32_t first_arc; /* or TT_ABSENT */
    bool may_end;
} tt_lexicon_state;

/* It starts in state 0, in which it may end. A zeroed one is ready to be built. */
typedef struct tt_lexicon {
    TT_ARRAY(tt_lexicon_state) states;
    TT_ARRAY(tt_arc) arcs;
} tt_lexicon;

/* What a network puts out. */
typedef struct tt_alphabet {
    size_t size;
    uint32_t reserved; /* CTC's blank or the end token, which has no arc; or TT_ABSENT */
} tt_alphabet;

/* Allows every sequence. Free the lexicon whatever these two return. */
TT_MUST_USE tutti_status tt_lexicon_allow_all(tt_lexicon *lexicon, tt_alphabet alphabet);
/* Allows the words of a file, and warns of those that the tokens cannot write. */
TT_MUST_USE tutti_status tt_lexicon_read(tt_lexicon *lexicon, const char *path,
                                         const tt_classes *tokens, tt_alphabet alphabet,
                                         tt_notifier notifier);
void tt_lexicon_free(tt_lexicon *lexicon);

static inline const tt_arc *tt_arc_at(const tt_lexicon *lexicon, uint32_t index) {
    return index == TT_ABSENT ? NULL : &lexicon->arcs.items[index];
}

static inline const tt_arc *tt_first_arc(const tt_lexicon *lexicon, uint32_t state) {
    return tt_arc_at(lexicon, lexicon->states.items[state].first_arc);
}

#define TT_EACH_ARC(arc, lexicon, state)                                                           \
    for (const tt_arc *(arc) = tt_first_arc(lexicon, state); (arc);                                \
         (arc) = tt_arc_at(lexicon, (arc)->next))

static inline bool tt_may_end(const tt_lexicon *lexicon, uint32_t state) {
    return lexicon->states.items[state].may_end;
}

#endif
