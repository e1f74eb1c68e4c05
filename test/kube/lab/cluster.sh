# shellcheck shell=bash
# Kubernetes on the lab's machines. The control plane, cp, is NET.1, and node N is NET.(10+N).

NET=10.77.0 POD_CIDR=10.244.0.0/16 SERVICE_CIDR=10.96.0.0/16 DNS_IP=10.96.0.10
PKI=$LAB/pki

kc() { on_network cp kubectl --kubeconfig "$LAB/admin.kubeconfig" --cache-dir "$LAB/cp/cache" "$@"; }

new_key() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 "$@" 2>>"$LAB/log/openssl.log"; }

certificate() { # NAME SUBJECT [NAMES]
  new_key -subj "$2" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -keyout "$PKI/$1.key" -out "$PKI/$1.crt" \
    -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth ${3:+-addext "subjectAltName=$3"}
}

kubeconfig() { # NAME SUBJECT [NAMES]
  certificate "$@"
  cat >"$LAB/$1.kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: "https://$NET.1:6443", certificate-authority: $PKI/ca.crt}}]
users: [{name: lab, user: {client-certificate: $PKI/$1.crt, client-key: $PKI/$1.key}}]
END
}

start_control_plane() {
  local part
  new_key -subj /CN=lab-ca -keyout "$PKI/ca.key" -out "$PKI/ca.crt"
  openssl genrsa -out "$PKI/sa.key" 2048 2>>"$LAB/log/openssl.log"
  certificate apiserver /CN=kube-apiserver \
    "IP:$NET.1,IP:10.96.0.1,DNS:kubernetes,DNS:kubernetes.default,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
  kubeconfig admin /O=system:masters/CN=admin
  for part in controller-manager scheduler proxy; do kubeconfig $part /CN=system:kube-$part; done

  boot cp
  on_network cp ip link add br0 type bridge
  # A bridge without an address of its own takes a new one as nodes join.
  on_network cp ip link set br0 address 02:00:0a:4d:00:01 up
  on_network cp ip address add $NET.1/24 dev br0
  daemon cp etcd --data-dir /var/lib/etcd --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
  # Policing owner references is the stricter setting, and the chart's roles must do for it.
  daemon cp kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $NET.1 \
    --service-cluster-ip-range $SERVICE_CIDR --authorization-mode Node,RBAC \
    --enable-admission-plugins NodeRestriction,OwnerReferencesPermissionEnforcement --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP \
    --service-account-issuer https://kubernetes.default.svc.cluster.local \
    --service-account-key-file "$PKI/sa.key" --service-account-signing-key-file "$PKI/sa.key"
  wait_for 90 "the API server" kc get --raw /readyz
  daemon cp kube-controller-manager --kubeconfig "$LAB/controller-manager.kubeconfig" \
    --leader-elect=false --secure-port 0 --use-service-account-credentials \
    --service-account-private-key-file "$PKI/sa.key" --root-ca-file "$PKI/ca.crt" \
    --cluster-signing-cert-file "$PKI/ca.crt" --cluster-signing-key-file "$PKI/ca.key" \
    --flex-volume-plugin-dir /var/lib/flexvolume
  daemon cp kube-scheduler --kubeconfig "$LAB/scheduler.kubeconfig" --leader-elect=false --secure-port 0
}

node_ip() { echo "$NET.$((10 + ${1#node}))"; }

connect_node() { # INDEX COUNT
  local machine=node$1 other
  on_network cp ip link add "$machine" type veth peer name eth0 netns "$(pid_of "$machine")"
  on_network cp ip link set "$machine" master br0 up
  on_network "$machine" ip address add "$(node_ip "$1")/24" dev eth0
  on_network "$machine" ip link set eth0 up
  on_network cp ip route add "10.244.$1.0/24" via "$(node_ip "$1")"
  [ "$1" != 1 ] || on_network cp ip route add $SERVICE_CIDR via "$(node_ip 1)"
  # With no route, a connection fails before kube-proxy can translate it.
  on_network "$machine" ip route add $SERVICE_CIDR dev eth0
  for other in $(seq "$2"); do
    [ "$other" = "$1" ] || on_network "$machine" ip route add "10.244.$other.0/24" via "$(node_ip "$other")"
  done
}

# Root may lack the right to lower an OOM score, no image can be pulled again once it is
# collected, and the conntrack table is the whole kernel's.
configure_node() { # INDEX
  local machine=node$1 dir=$LAB/node$1
  mkdir -p "$dir/cni"
  cat >"$dir/cni/10-lab.conflist" <<END
{"cniVersion": "1.0.0", "name": "lab", "plugins": [
 {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.244.$1.0/24"}]]}},
 {"type": "portmap", "capabilities": {"portMappings": true}}]}
END
  cat >"$dir/containerd.toml" <<END
version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "lab.test/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "$dir/cni"
END
  kubeconfig "$machine" "/O=system:nodes/CN=system:node:$machine" "IP:$(node_ip "$1"),DNS:$machine"
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
tlsCertFile: $PKI/$machine.crt
tlsPrivateKeyFile: $PKI/$machine.key
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
clusterDNS: [$DNS_IP]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/volumeplugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END
  cat >"$dir/kube-proxy.yaml" <<END
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: $LAB/proxy.kubeconfig}
mode: iptables
clusterCIDR: $POD_CIDR
oomScoreAdj: 0
conntrack: {maxPerCore: 0}
END
}

start_kubelet() {
  daemon "$1" kubelet --config "$LAB/$1/kubelet.yaml" --kubeconfig "$LAB/$1.kubeconfig" --node-ip "$(node_ip "$1")" \
    --root-dir "$(cat "$LAB/kubelet-dir")"
}

stop_kubelet() {
  # shellcheck disable=SC2016
  on "$1" sh -c 'pid=$(cat /run/kubelet.pid) && rm /run/kubelet.pid && kill -KILL "$pid" && while [ -e "/proc/$pid" ]; do sleep 0.1; done'
}

start_node() { # INDEX COUNT
  local machine=node$1 archive
  boot "$machine"
  connect_node "$@"
  configure_node "$1"
  daemon "$machine" containerd --config "$LAB/$machine/containerd.toml"
  wait_for 30 "containerd on $machine" on "$machine" ctr version
  for archive in "$LAB"/images/*.tar; do load_image "$machine" "$archive"; done
  start_kubelet "$machine"
  daemon "$machine" kube-proxy --config "$LAB/$machine/kube-proxy.yaml"
}

start_cluster() { # COUNT
  local index
  {
    echo "127.0.0.1 localhost"
    echo "$NET.1 cp"
    for index in $(seq "$1"); do echo "$(node_ip "$index") node$index"; done
  } >"$LAB/hosts"
  echo "nameserver $DNS_IP" >"$LAB/resolv.conf"
  echo "${KUBELET_DIR:-/var/lib/kubelet}" >"$LAB/kubelet-dir"
  start_control_plane
  for index in $(seq "$1"); do start_node "$index" "$1"; done
  for index in $(seq "$1"); do
    wait_for 90 "node$index" kc wait --for=condition=Ready --timeout=5s "node/node$index"
    kc patch node "node$index" --patch "{\"spec\": {\"podCIDR\": \"10.244.$index.0/24\"}}" >/dev/null
  done
  kc -n kube-system apply -f "$HERE/dns.yaml" >/dev/null
  wait_for 90 "the DNS pod" kc -n kube-system rollout status --timeout=5s daemonset/coredns
  wait_for 30 "the cluster's DNS" on_network cp busybox nslookup -type=a kubernetes.default.svc.cluster.local $DNS_IP
  wait_for 30 "the default service account" kc get serviceaccount default
}
