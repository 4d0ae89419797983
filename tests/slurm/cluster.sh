#!/usr/bin/env bash
# Starts a real one-node Slurm cluster, runs a command beside it, and stops it. Needs root, and Debian's slurm-wlm,
# munge and iproute2. For a shell: tests/slurm/cluster.sh bash
#
# The cluster has its own network (loopback alone), /etc/slurm, /run and process table. So it changes no file of the
# machine's, cannot reach another cluster, and the kernel ends every daemon and job when the command ends.
set -euo pipefail

fail() {
    echo "cluster.sh: $1" >&2
    exit 2
}

isolate() {
    [ $# -gt 0 ] || fail "give a command to run, as in: cluster.sh sinfo"
    [ "$(id -u)" = 0 ] || fail "it must run as root."
    for program in munged mungekey slurmctld slurmd sbatch ip unshare; do
        command -v $program >/dev/null || fail "$program is missing. Run: apt-get install slurm-wlm munge iproute2"
    done
    # These would point Slurm's commands at another cluster.
    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}"
    exec unshare --net --mount --uts --pid --mount-proc --kill-child bash "$0" --isolated "$@"
}

start() {
    hostname localhost
    ip link set lo up
    # With no address but 127.0.0.1, the resolver takes the machine to have no IPv4 at all.
    ip address add 127.0.0.2/8 dev lo
    mount -t tmpfs -o mode=755 none /run
    mount -t tmpfs -o mode=755 none /etc/slurm
    mkdir /run/munge /run/slurm
    cat >/etc/slurm/slurm.conf <<-END
		ClusterName=geovw
		SlurmctldHost=localhost(127.0.0.1)
		CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
		SlurmUser=root
		StateSaveLocation=/run/slurm/state
		SlurmdSpoolDir=/run/slurm/spool
		SlurmctldLogFile=/run/slurm/slurmctld.log
		SlurmdLogFile=/run/slurm/slurmd.log
		SlurmctldPidFile=/run/slurm/slurmctld.pid
		SlurmdPidFile=/run/slurm/slurmd.pid
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MinJobAge=86400
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		SchedulerParameters=batch_sched_delay=0
		# The node claims what the widest job asks for, whatever the machine has.
		SlurmdParameters=config_overrides
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
		PartitionName=main Nodes=localhost Default=YES State=UP
	END
    mungekey --create --keyfile /run/munge/key
    munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
    slurmctld
    slurmd
    for _ in $(seq 120); do
        [ "$(sinfo --noheader --format %T)" != idle ] || return 0
        sleep 0.5
    done
    cat /run/slurm/*.log >&2
    fail "the node did not come up."
}

# Only the first process of a new process table may mount over the machine's folders.
[ "${1:-}" = --isolated ] && [ $$ = 1 ] || isolate "$@"
shift
start
# This shell stays as the first process, which has to reap the jobs that end.
"$@" || exit
exit 0
