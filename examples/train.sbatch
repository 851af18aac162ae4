#!/bin/bash
# Trains for as long as it takes, in as many allocations as that needs:
#
#     sbatch examples/train.sbatch train.cntk DataDir=corpus OutputDir=out
#
# Three minutes before its time is up, the job saves and goes back into the queue. The next
# allocation resumes, on any number of nodes. Options to sbatch win over these:
#SBATCH --job-name=tutti
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

# SIGTERM means scancel, which must not be undone, or pre-emption, after which Slurm requeues by
# itself. The workers get it too, and save.
was_terminated=false
trap 'was_terminated=true' TERM

# A later allocation goes on with the config's log file, if it has one.
again=()
if [[ ${SLURM_RESTART_COUNT:-0} -gt 0 ]]; then again=(appendLogFile=true); fi

# For a tutti that is built with MPICH, set SLURM_MPI_TYPE=pmi2.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" "${TUTTI:-tutti}" \
    run "$@" "${again[@]}"
status=$?

if [[ $status -eq 75 && $was_terminated == false ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
