add_executable(make_corpus make_corpus.c)
target_link_libraries(make_corpus PRIVATE libtutti)
