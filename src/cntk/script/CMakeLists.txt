target_sources(libtutti PRIVATE
    script.c
    syntax/brainscript.c syntax/ndl.c syntax/tree.c syntax/words.c
    evaluation/builtins.c evaluation/calls.c evaluation/evaluate.c evaluation/lookup.c
    evaluation/nodes.c evaluation/operators.c evaluation/values.c
    network/build.c network/loops.c network/names.c network/parameters.c network/sketch.c)
tutti_embed(libtutti library/nodes.bs library/layers.bs library/recurrent.bs)
