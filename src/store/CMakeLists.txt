target_sources(libtutti PRIVATE graph_json.c lineage.c model.c model_file.c shard.c state.c tensor_file.c variable.c weights.c)
