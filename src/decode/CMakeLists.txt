target_sources(libtutti PRIVATE ctc.c decode.c errors.c features.c halves.c lexicon.c plan.c
    recognizer.c references.c search.c seq2seq.c sight.c utterances.c)
