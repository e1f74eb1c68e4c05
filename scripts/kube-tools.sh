#!/bin/sh
# Installs the programs of Kubernetes that the tests run, once for each user, and prints
# the directory that holds them.
#
#   kube-tools.sh envtest   kube-apiserver, etcd and kubectl
#   kube-tools.sh lab       those, the rest of a cluster, and Helm; it needs micromamba
set -eu

KUBERNETES=1.34.3 ETCD=3.4.16 COREDNS=1.8.4 HELM=4.2.0 SETUP_ENVTEST=v0.25.3
cache=${XDG_CACHE_HOME:-$HOME/.cache}/howdah
tools=$cache/kubernetes-$KUBERNETES-$ETCD-$COREDNS-$HELM

mkdir -p "$cache"
# The tests of several packages start at once.
exec 9>"$cache/kube-tools.lock"
flock 9

if [ ! -e "$tools/installed" ] && command -v micromamba >/dev/null; then
  echo "Installing Kubernetes $KUBERNETES from conda-forge in $tools" >&2
  rm -rf "$tools"
  micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    kubernetes-server=$KUBERNETES kubernetes-node=$KUBERNETES kubernetes-client=$KUBERNETES \
    etcd=$ETCD coredns=$COREDNS kubernetes-helm=$HELM >&2
  touch "$tools/installed"
fi

if [ -e "$tools/installed" ]; then
  echo "$tools/bin"
elif [ "${1:-}" = envtest ]; then
  go run sigs.k8s.io/controller-runtime/tools/setup-envtest@$SETUP_ENVTEST use "${KUBERNETES%.*}.x" --bin-dir "$cache/envtest" --print path
else
  echo "The lab takes its kubelets from conda-forge. Install micromamba, and try again." >&2
  exit 1
fi
