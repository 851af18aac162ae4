/* Values that move between models. These are as in tutti/transfer.h. */
#ifndef TUTTI_STORE_TRANSFER_TRANSFER_H
#define TUTTI_STORE_TRANSFER_TRANSFER_H

#include "base/notice.h"
#include "tutti/transfer.h"

TT_MUST_USE tutti_status tt_load_layers(tutti_model *model, const char *path,
                                        const tutti_load_options *options);
TT_MUST_USE tutti_status tt_export_safetensors(tutti_model *model, const char *path,
                                               tt_notifier notifier);
TT_MUST_USE tutti_status tt_average_models(const tutti_average_options *options, const char *path);

#endif
