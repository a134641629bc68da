#!/usr/bin/env bash
# Runs a command beside a one-node SLURM of its own, in a network that has only loopback:
#   sudo benchmarks/slurm.sh .venv/bin/python benchmarks/cluster.py
# Needs Debian's slurm-wlm, munge and iproute2. Nothing outside a scratch folder is changed.
set -euo pipefail
if [ -z "${INSIDE_SLURM_NETWORK:-}" ]; then
    INSIDE_SLURM_NETWORK=1 exec unshare --net --mount "$0" "$@"
fi
ip link set lo up
# Without a second IPv4 address, the resolver takes the machine for one that has no IPv4.
ip address add 127.0.0.2/8 dev lo

state="$(mktemp -d)"
chmod 755 "$state"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
mkdir "$state/controller" "$state/node"
host="$(hostname -s)"
# The executor clears SLURM_CONF, so the file stands in the usual place, for this command alone.
mount -t tmpfs tmpfs /etc/slurm
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=$host Default=YES MaxTime=INFINITE State=UP
CONF

mungekey --keyfile "$state/munge.key"
munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/munge.log" &
for _ in $(seq 50); do [ -S "$state/munge.socket" ] && break || sleep 0.1; done
slurmctld -D >"$state/controller.log" 2>&1 &
slurmd -D >"$state/node.log" 2>&1 &
for _ in $(seq 30); do
    [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ] && { "$@"; exit; }
    sleep 1
done
tail "$state"/*.log >&2
exit 1
