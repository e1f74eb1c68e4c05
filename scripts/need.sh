#!/bin/sh
# Installs whichever of the named tools are missing, on Debian or Ubuntu. Without the
# right to, it prints the one command that will.
#
#   need.sh java jdk maven postgresql python3 jinja2 python3-venv shellcheck iproute2 curl ansible-core busybox-static kube-lab chromium npm
#           mmdebstrap systemd-container qemu-user
set -eu

has_java_17() {
  for release in "${JAVA_HOME:-/nonexistent}"/release /usr/lib/jvm/*/release \
    "$(dirname "$(readlink -f "$(command -v java || echo /nonexistent/java)")")/../release"; do
    major=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$release" 2>/dev/null || true)
    if [ "${major:-0}" -ge 17 ] && [ -x "${release%/release}/bin/$1" ]; then return 0; fi
  done
  return 1
}

has() { command -v "$1" >/dev/null; }

has_postgresql() {
  for initdb in /usr/lib/postgresql/*/bin/initdb; do
    if [ -x "$initdb" ]; then return 0; fi
  done
  has initdb
}

# Newer releases have dropped 17, and their default is newer still.
java_package() {
  if apt-cache show "openjdk-17-$1-headless" >/dev/null 2>&1; then
    echo "openjdk-17-$1-headless"
  else
    echo "default-$1-headless"
  fi
}

# The lab needs these very packages: it knows where they keep their files, and that two are static.
lab_packages() {
  for package in containerd runc containernetworking-plugins iproute2 iptables conntrack busybox-static catatonit openssl; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' $package 2>/dev/null)" = installed ] || echo $package
  done
}

# missing prints the packages to install.
missing() {
  for tool; do
    case $tool in
    java) has_java_17 java || java_package jre ;;
    jdk) has_java_17 javac || java_package jdk ;;
    maven) has mvn || echo maven ;;
    postgresql) has_postgresql || echo postgresql ;;
    python3) [ -x /usr/bin/python3 ] || echo python3 ;; # a service's user cannot reach one in a home directory
    jinja2) /usr/bin/python3 -c 'import jinja2' 2>/dev/null || echo python3-jinja2 ;;
    python3-venv) /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv ;;
    iproute2) PATH=$PATH:/usr/sbin:/sbin has ip || echo iproute2 ;;
    busybox-static) [ -x /bin/busybox ] && ! ldd /bin/busybox >/dev/null 2>&1 || echo busybox-static ;;
    kube-lab) lab_packages ;;
    systemd-container) has systemd-nspawn || echo systemd-container ;;
    qemu-user) has qemu-aarch64 || echo qemu-user ;;
    ansible-core) has ansible-playbook || echo ansible-core ;;
    *) has "$tool" || echo "$tool" ;;
    esac
  done | xargs
}

packages=$(missing "$@")
if [ -z "$packages" ]; then exit; fi

as_root=
if [ "$(id -u)" != 0 ]; then as_root="sudo -n"; fi
if ! has apt-get; then
  echo "Install these, or their equivalents on your system, and try again: $packages" >&2
  exit 1
elif ! $as_root true 2>/dev/null; then
  echo "Some tools are missing. Run this, and try again:" >&2
  echo "  sudo apt-get update && sudo apt-get install -y $packages" >&2
  exit 1
fi

echo "Installing $packages" >&2
$as_root apt-get update -qq
# The index is now fresh, which can change the choice of Java.
missing "$@" | $as_root env DEBIAN_FRONTEND=noninteractive xargs apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends
