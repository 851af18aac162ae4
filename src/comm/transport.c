#include "comm/transport.h"

#include "base/module.h"

/* Global, since MPI's own plug-ins look its symbols up. */
static const tt_module mpi = {"tutti-mpi.so",    "TUTTI_MPI_MODULE",   "MPI",
                              "tutti_transport", TT_TRANSPORT_VERSION, .is_global = true};

const tt_transport *tt_transport_load(void) {
    const tt_transport *transport = tt_module_load(&mpi);
    if (!transport) tt_error_set("several workers need MPI, but %s", tt_error_message());
    return transport;
}
