# shellcheck shell=bash
# The images that a cluster and its tests need, made from this machine's static programs.

pack_image() { # NAME:TAG ROOT [ENTRYPOINT...]
  local name=$1 root=$2 work=$2.image entrypoint=
  shift 2
  [ $# = 0 ] || entrypoint=$(printf '"%s",' "$@")
  mkdir -p "$work"
  tar -C "$root" --numeric-owner -cf "$work/layer.tar" .
  printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/bin"],"Entrypoint":[%s]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "${entrypoint%,}" "$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)" >"$work/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$name" >"$work/manifest.json"
  tar -C "$work" -cf "$root.tar" manifest.json config.json layer.tar
  rm -r "$work" "$root"
}

make_base_images() {
  local dir=$LAB/images applet
  mkdir -p "$dir"/{pause,coredns,busybox/{bin,etc,tmp}}
  cp -L "$(command -v catatonit)" "$dir/pause/pause"
  cp "$LAB/tools/coredns" "$dir/coredns/"
  cp /bin/busybox "$dir/busybox/bin/"
  for applet in $(/bin/busybox --list); do [ "$applet" = busybox ] || ln -s busybox "$dir/busybox/bin/$applet"; done
  echo root:x:0:0::/:/bin/sh >"$dir/busybox/etc/passwd"
  chmod -R a+rX "$dir"
  chmod 1777 "$dir/busybox/tmp"
  pack_image lab.test/pause:1 "$dir/pause" /pause -P
  pack_image lab.test/coredns:1 "$dir/coredns" /coredns
  # It has the name that the examples use, so that they run here as they are.
  pack_image busybox:1.37 "$dir/busybox"
}

load_image() { on "$1" ctr -n k8s.io images import "$2" >/dev/null; }

load_everywhere() {
  local machine
  for machine in $(machines); do [ "$machine" = cp ] || load_image "$machine" "$1"; done
}
