#!/usr/bin/env bash
# Runs examples/train.sbatch under a real one-node Slurm: the warning before the time limit must
# save and requeue, the next allocation must resume, and scancel must save and end the job.
# Slurm lives in a scratch folder and in a network of its own, which has only loopback. Needs root.
set -euo pipefail

if [[ ${1:-} != inside ]]; then
    exec unshare --net --uts "$0" inside
fi
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo overlooks 127.0.0.1

folder=$(mktemp -d)
chmod 755 "$folder"
daemons=()
finish() {
    local status=$?
    [[ $status -eq 0 ]] || tail -n 30 "$folder"/*.log >&2
    timeout 10 scancel --signal=KILL --full --name=tutti 2>/dev/null || true
    kill "${daemons[@]}" || true
    wait
    rm -rf "$folder"
}
trap finish EXIT

# await WHAT COMMAND...
await() {
    local deadline=$((SECONDS + 240))
    until "${@:2}" >/dev/null 2>&1; do
        if ((SECONDS > deadline)); then
            echo "FAILED: no sign that $1" >&2
            exit 1
        fi
        sleep 0.5
    done
    echo "after $SECONDS s: $1"
}

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket,cred_expire=10
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
TmpFS=$folder
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
END
mkdir "$folder/state" "$folder/spool"
mungekey --create --keyfile="$folder/munge.key"
munged --foreground --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" 2>"$folder/munged.log" &
daemons+=($!)
await "munge is up" test -S "$folder/munge.socket"
slurmctld -D 2>"$folder/slurmctld.log" &
daemons+=($!)
slurmd -D 2>"$folder/slurmd.log" &
daemons+=($!)

has_idle_node() { [[ $(sinfo --noheader --format=%T) == idle ]]; }
has_lines() { (($(grep -c "$2" "$folder/job.log") >= $1)); }
is_cancelled() { scontrol show job "$job" | grep -E 'JobState=CANCELLED'; }
steps_of() { sed -n "s/^{\"event\": *\"$1\".*\"step\": *\([0-9]*\).*/\1/p" "$folder/job.log"; }
trains_again() { sed '1,/"resume"/d' "$folder/job.log" | grep '"progress"'; }

await "the node is idle" has_idle_node
PYTHONPATH=tests/e2e "$TUTTI_PYTHON" -c 'import harness, sys; harness.Corpus(sys.argv[1])' \
    "$folder/data"
job=$(TUTTI=$PWD/build/tutti OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
    sbatch --parsable --nodes=1 --cpus-per-task=1 --time=2 --signal=USR1@45 \
    --output="$folder/job.log" examples/train.sbatch "$folder/data/small.cntk" \
    'train=[SGD=[epochSize=2000000000;numMBsToShowResult=500]]' --json)

await "2 workers train" has_lines 1 '"workers": *2'
await "the warning has stopped them" has_lines 1 "Stopped on request"
saved=$(steps_of checkpoint | tail -n 1)
await "the job is requeued, and trains again" trains_again
if [[ $(steps_of resume) != "$saved" || $saved -eq 0 ]]; then
    echo "FAILED: saved at step $saved, but resumed from $(steps_of resume)" >&2
    exit 1
fi
scancel "$job"
await "scancel has stopped them" has_lines 2 "Stopped on request"
await "the job stays cancelled" is_cancelled
echo "Passed: saved and resumed at step $saved, and saved again at $(steps_of checkpoint | tail -n 1)."
