#include "command.h"
#include "exit.h"
#include "tutti/transfer.h"

static const char *output;
static int last;

static int average(const arguments *parsed) {
    if (!output) return refuse_arguments("average needs -o OUT, the path of the new model");
    if (last && parsed->n_words > 1)
        return refuse_arguments("with --last, name one model: the run's modelPath");
    if (!last && parsed->n_words == 1)
        return refuse_arguments("name two models or more, or a run's modelPath and --last N");
    tutti_average_options options = {parsed->words, parsed->n_words, (size_t)last, show_notice};
    return finish_tool(tutti_average_models(&options, output));
}

const command average_command = {
    .name = "average",
    .operands = "MODEL... -o OUT",
    .summary = "takes the mean of several models' weights",
    .details = "The models or checkpoints must be of one network, with the same front ends and "
               "tokens, which the new model keeps. The mean is taken in double precision.",
    .page = "transfer.md",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = (const option[]){{"-o", "OUT", &a_path, &output, "is the new model"},
                                {"--last", "N", &a_count, &last,
                                 "takes the last N epochs of the run that saved MODEL"},
                                {NULL}},
    .examples =
        (const example[]){
            {"tutti average out/model --last 5 -o out/mean", "takes the last five epochs"},
            {"tutti average out/model.8 out/model.step900.ckp -o out/mean", "takes these two"},
            {NULL}},
    .run = average,
};
