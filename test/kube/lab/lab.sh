#!/bin/bash
# A real Kubernetes of several nodes on one machine, with no container engine and no registry.
#
#   lab.sh up      DIR [NODES]          starts a fresh cluster, of 3 nodes unless told
#   lab.sh down    DIR                  stops it; its logs stay in DIR/log
#   lab.sh exec    DIR COMMAND...       runs a command on the lab's network, with kubectl, helm and KUBECONFIG
#   lab.sh on      DIR MACHINE COMMAND...   runs one inside cp, node1, node2, ...
#   lab.sh load    DIR ARCHIVE          puts an image on every node
#   lab.sh stop-kubelet DIR NODE, and start-kubelet
#
# KUBELET_DIR, below /var/lib, moves the kubelets' directory.
#
# It needs root and cgroup v1. Each machine has namespaces of its own, with no route out
# and no link to this machine's network. They share its files, so they are no sandbox.
set -euo pipefail

die() {
  echo "lab: $*" >&2
  exit 1
}

if [ $# -lt 2 ]; then
  sed -n '2,/^set /{/^#/s/^# \?//p}' "$0" >&2
  exit 2
fi
[ "$(id -u)" = 0 ] || die "needs root"
SELF=$(realpath "$0") VERB=$1 LAB=$(realpath -m "$2")
HERE=${SELF%/*}
shift 2
case $LAB/ in
// | /run/* | /var/lib/* | /var/log/*) die "DIR must not be / or lie under /run, /var/lib or /var/log" ;;
*[!A-Za-z0-9/._-]*) die "DIR may hold only letters, digits and / . _ -" ;;
esac
export PATH=$LAB/tools:$PATH:/usr/sbin:/sbin

wait_for() { # SECONDS WHAT COMMAND...
  local end=$((SECONDS + $1)) what=$2
  shift 2
  until ("$@") >/dev/null 2>&1; do
    [ $SECONDS -lt $end ] || die "timed out waiting for $what; the logs are in $LAB/log"
    sleep 0.3
  done
}

# shellcheck source=test/kube/lab/machines.sh
. "$HERE/machines.sh"
# shellcheck source=test/kube/lab/images.sh
. "$HERE/images.sh"
# shellcheck source=test/kube/lab/cluster.sh
. "$HERE/cluster.sh"

up() {
  local count=${1:-3} machine tools
  [[ $count =~ ^[1-9]$ ]] || die "NODES must be 1 to 9"
  check_cgroups
  for machine in $(machines); do
    if pid_of "$machine" >/dev/null; then die "it is already up"; fi
  done
  [ -d "$PKI" ] || [ -z "$(ls -A "$LAB" 2>/dev/null)" ] || die "$LAB holds something other than a lab"
  "$HERE/../../../scripts/need.sh" kube-lab
  tools=${KUBE_TOOLS:-$("$HERE/../../../scripts/kube-tools.sh" lab)}
  stop_machines
  rm -rf --one-file-system "$LAB"
  mkdir -p "$PKI" "$LAB/log"
  ln -s "$tools" "$LAB/tools"
  trap stop_machines EXIT
  make_base_images
  start_cluster "$count"
  trap - EXIT
  echo "lab: up after $SECONDS s" >&2
}

case $VERB in
up) up "$@" ;;
down) stop_machines ;;
exec) KUBECONFIG=$LAB/admin.kubeconfig on_network cp "$@" ;;
on) on "$@" ;;
load) load_everywhere "$(realpath "$1")" ;;
stop-kubelet) stop_kubelet "$1" ;;
start-kubelet) start_kubelet "$1" ;;
_init) init "$1" ;;
*) die "unknown command $VERB" ;;
esac
