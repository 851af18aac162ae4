target_sources(libtutti PRIVATE
    config.c
    language/block.c language/brackets.c language/document.c language/setting.c language/source.c
    language/syntax.c language/variables.c
    plan/adjust.c plan/audio.c run/front_ends.c
    plan/builder.c plan/device.c plan/key_table.c plan/keys.c plan/plan.c plan/reader.c plan/sampler.c plan/sgd.c plan/stream.c
    plan/gradient_exchange.c
    plan/resolved.c run/record.c
    plan/kaldi.c plan/learner.c
    plan/model_exchange.c plan/packing.c plan/parallel.c
    plan/recurrence.c plan/unused.c plan/writer.c
    run/descent.c run/edit.c run/evaluate.c run/network.c run/recurrent.c run/run.c run/task.c
    run/train.c run/write.c)
target_sources(libtutti PRIVATE plan/start.c plan/views.c run/dump.c run/plot.c run/start.c)
add_subdirectory(script)
