# shellcheck shell=bash
# The lab's machines. Each is a set of namespaces below one PID 1, in a cgroup of its own.

CONTROLLERS=(cpu cpuacct cpuset memory devices freezer blkio pids systemd)
CGROUP=howdah-lab-$(printf %s "$LAB" | sha256sum | cut -c1-8)

check_cgroups() {
  local controller
  for controller in "${CONTROLLERS[@]}"; do
    [ -f "/sys/fs/cgroup/$controller/tasks" ] ||
      die "needs cgroup v1 at /sys/fs/cgroup/$controller; elsewhere, give the tests a cluster (docs/development.md)"
  done
}

started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20; }

# pid_of prints the ID of a machine's PID 1 out here. The start time guards against a reused ID.
pid_of() {
  local pid at
  [ -f "$LAB/$1/pid" ] && read -r pid at <"$LAB/$1/pid" && [ "$(started_at "$pid")" = "$at" ] && echo "$pid"
}

machines() {
  local file
  for file in "$LAB"/*/pid; do [ ! -f "$file" ] || basename "${file%/pid}"; done
}

join_cgroup() {
  local controller
  for controller in "${CONTROLLERS[@]}"; do echo $BASHPID >"/sys/fs/cgroup/$controller/$CGROUP/$1/cgroup.procs"; done
}

on() { # MACHINE COMMAND...
  local machine=$1 pid
  shift
  pid=$(pid_of "$machine") || die "$machine is not running"
  (
    join_cgroup "$machine"
    exec nsenter -t "$pid" -m -u -i -n -p -C env -i PATH="$PATH" HOME="$LAB/$machine" KUBECONFIG="$LAB/admin.kubeconfig" "$@"
  )
}

on_network() { # MACHINE COMMAND...
  local pid
  pid=$(pid_of "$1") || die "$1 is not running"
  shift
  nsenter -t "$pid" -n "$@"
}

# daemon leaves the program's ID in the machine's /run/PROGRAM.pid.
daemon() { # MACHINE PROGRAM ARGUMENT...
  local machine=$1
  shift
  # shellcheck disable=SC2016
  on "$machine" setsid -f sh -c 'echo $$ >"/run/$1.pid"; exec "$@"' sh "$@" </dev/null >>"$LAB/log/$machine-$1.log" 2>&1
}

boot() {
  local machine=$1 controller file
  mkdir -p "$LAB/$machine"/{lib,log,sysctl}
  for controller in "${CONTROLLERS[@]}"; do mkdir -p "/sys/fs/cgroup/$controller/$CGROUP/$machine"; done
  for file in cpuset.cpus cpuset.mems; do # a new cpuset is empty, and takes no process
    cat /sys/fs/cgroup/cpuset/$file >"/sys/fs/cgroup/cpuset/$CGROUP/$file"
    cat /sys/fs/cgroup/cpuset/$file >"/sys/fs/cgroup/cpuset/$CGROUP/$machine/$file"
  done
  # The lab's processes leave the caller's cgroup, and any limit with it.
  echo 12G >"/sys/fs/cgroup/memory/$CGROUP/memory.limit_in_bytes"
  (
    join_cgroup "$machine"
    exec setsid -f env -i PATH="$PATH" unshare --net --mount --uts --ipc --cgroup --pid --fork \
      --propagation private bash "$SELF" _init "$LAB" "$machine"
  ) </dev/null >"$LAB/log/$machine-init.log" 2>&1
  wait_for 20 "$machine to boot" test -e "$LAB/$machine/booted"
}

# init is a machine's PID 1.
init() {
  local machine=$1 dir=$LAB/$1 controller setting file pid
  [ $$ = 1 ] || die "_init is internal"
  read -r pid _ </proc/self/stat # /proc is still the outer one
  echo "$pid $(started_at "$pid")" >"$dir/pid"
  hostname "$machine"
  ip link set lo up
  mount -t proc proc /proc
  mount -t sysfs sysfs /sys
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  for controller in "${CONTROLLERS[@]}"; do
    mkdir "/sys/fs/cgroup/$controller"
    mount -t cgroup -o "${controller/#systemd/none,name=systemd}" cgroup "/sys/fs/cgroup/$controller"
  done
  mount -t tmpfs -o mode=755 tmpfs /run
  mount --bind "$dir/lib" /var/lib
  mount --bind "$dir/log" /var/log
  mount --bind "$LAB/hosts" /etc/hosts
  mount --bind "$LAB/resolv.conf" /etc/resolv.conf
  # The kubelet would write these for the whole kernel, unless they already read as it wants.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$dir/sysctl/$(basename "${setting%=*}")
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared / # with this machine's pods only
  echo 1 >/proc/sys/net/ipv4/ip_forward
  touch "$dir/booted"
  exec catatonit -P
}

remove_cgroups() {
  local controller dir
  for controller in "${CONTROLLERS[@]}"; do
    dir=/sys/fs/cgroup/$controller/$CGROUP
    [ ! -d "$dir" ] || find "$dir" -depth -type d -delete || return 1
  done
}

# stop_machines ends each PID 1, and with it that machine's processes, mounts and links.
stop_machines() {
  local machine pid
  for machine in $(machines); do
    if pid=$(pid_of "$machine"); then kill -KILL "$pid"; fi
    rm "$LAB/$machine/pid"
  done
  wait_for 60 "the lab's processes to end" remove_cgroups
}
