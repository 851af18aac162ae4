/* Finds out, after a step has gone wrong, where the first value that is not finite arose, and from
 * which samples. It runs the minibatch again, in a program of its own, so a sound step pays
 * nothing.
 */
#ifndef TUTTI_TRAIN_HEALTH_DIAGNOSIS_H
#define TUTTI_TRAIN_HEALTH_DIAGNOSIS_H

#include "base/text.h"
#include "train/trainer.h"

/* Appends a clause such as "'H1' is the first node that is not finite, for utterances a, b".
 * `refused` is the tensor whose update failed, or NULL if the loss did. Returns how late in the
 * step that cause lies, to compare with what other workers find. It spoils the gradients. */
uint64_t tt_diagnose(tutti_trainer *trainer, const tt_batch *batch, const tt_tensor *refused,
                     tt_text *text);

/* Whether a tensor's part of `buffer`, which is laid out as the values are, is far from overflow.
 */
bool tt_tensor_is_finite(const tutti_model *model, const tt_tensor *tensor, void *buffer);

#endif
