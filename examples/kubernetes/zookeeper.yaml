# Three ZooKeeper servers, reached from inside Kubernetes and on a node port.
#
#   kubectl apply -f examples/kubernetes/zookeeper.yaml
#   kubectl wait --for=condition=Available zk/simple-zk --timeout=5m
#   kubectl get configmap simple-zk simple-zk-nodeport -o yaml
apiVersion: zookeeper.kubedoop.dev/v1alpha1
kind: ZookeeperCluster
metadata:
  name: simple-zk
spec:
  clusterConfig:
    listenerClass: external-unstable # ZooKeeper authenticates nobody, so only on a network that you trust
  servers:
    config:
      resources:
        cpu: {min: 100m, max: 1}
    roleGroups:
      default:
        replicas: 3
