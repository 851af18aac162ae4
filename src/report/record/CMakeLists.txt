target_sources(libtutti PRIVATE events_file.c journal.c points.c record.c tensorboard.c tfrecord.c)
tutti_add_proto(tensorboard.proto)
