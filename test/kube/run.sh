#!/bin/sh
# Runs bin/kube.test, which `make e2e-kube` builds, in a lab of three nodes. Arguments go to
# the tests. If they fail, the lab's logs are kept in bin/kube/logs.
set -eu
cd "$(dirname "$0")/../.."
KUBE_TOOLS=${KUBE_TOOLS:-$(scripts/kube-tools.sh lab)}
export KUBE_TOOLS
# `make images` leaves what it has fetched here, and a test's Howdah server starts from that.
SOFTWARE=${SOFTWARE:-${XDG_CACHE_HOME:-$HOME/.cache}/howdah/images/archives}

if [ "$(id -u)" != 0 ]; then
  if sudo -v 2>/dev/null; then exec sudo env KUBE_TOOLS="$KUBE_TOOLS" SOFTWARE="$SOFTWARE" test/kube/run.sh "$@"; fi
  echo "The lab needs root. As root, run: KUBE_TOOLS=$KUBE_TOOLS SOFTWARE=$SOFTWARE $PWD/test/kube/run.sh $*" >&2
  exit 1
fi

lab=$PWD/test/kube/lab/lab.sh
dir=$(mktemp -d /var/tmp/howdah-lab.XXXXXX)
finish() {
  status=$?
  "$lab" down "$dir"
  rm -rf bin/kube/logs
  if [ $status != 0 ]; then
    for pods in "$dir"/*/log/pods; do cp -r "$pods/." "$dir/log/pods" || true; done
    cp -r "$dir/log" bin/kube/logs
    chown -R --reference=bin/kube bin/kube/logs
  fi
  rm -rf --one-file-system "$dir"
}
trap finish EXIT
trap 'exit 130' INT TERM

# Not the usual directory, so that the chart's setting is tested too.
export KUBELET_DIR=/var/lib/distribution/common/var/lib/kubelet
"$lab" up "$dir" 3
for archive in bin/kube/images/*.tar; do "$lab" load "$dir" "$archive"; done
"$lab" exec "$dir" bin/kube.test -test.v -test.timeout 90m -cluster "$dir/admin.kubeconfig" \
  -set kubeletDir=$KUBELET_DIR -lab "$dir" -software "$SOFTWARE" "$@"
