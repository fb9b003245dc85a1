#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, runs a study through `exp slurm`, and checks that its tables
# equal a local run's byte for byte. Needs root, `cargo build`, and Debian's slurm-wlm and munge.
set -euo pipefail
exp=$(realpath "$(dirname "$0")/../target/debug/exp")
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT

export SLURM_CONF=$work/slurm.conf
node=$(hostname -s)
cat > slurm.conf <<CONF
ClusterName=check
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=check Nodes=ALL Default=YES State=UP
CONF
mkdir state spool
mungekey --create --keyfile=munge.key
munged --foreground --force --key-file=munge.key --socket="$work/munge.socket" \
  --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" 2> munge.log &
sleep 1
slurmctld -D 2> slurmctld.log &
slurmd -D 2> slurmd.log &

cat > study.toml <<'STUDY'
seeds = [1, 2]
synthetic = { tokens = 200_000, concepts = 100 }
slurm = { tasks = 3, cpus = 1, memory = "500M", time = "00:05:00" }
[sweep]
"model.loss" = ["ns", "hs"]
"subword.maxn" = [0, 6]
STUDY
"$exp" study.toml --out local > /dev/null
"$exp" slurm study.toml --out 'on the $(cluster)'
for _ in $(seq 120); do
  [ -z "$(squeue --noheader)" ] && break
  sleep 1
done

scontrol --oneliner show job | grep -o 'JobState=[A-Z]*' | sort | uniq -c
for table in scores loss summary differences stability; do
  cmp "local/$table.csv" "on the \$(cluster)/$table.csv" || { tail ./*.log; exit 1; }
done
echo "The cluster's tables equal the local run's."
