target_sources(libtutti PRIVATE front_ends.c frozen.c graph_json.c lineage.c model.c model_file.c
    run_lock.c shard.c state.c tensor_file.c token_lists.c variable.c weights.c)
target_sources(libtutti PRIVATE
    transfer/average.c transfer/cells.c transfer/export.c transfer/finder.c transfer/load.c
    transfer/lookup.c transfer/neighbours.c transfer/source.c transfer/twins.c)
