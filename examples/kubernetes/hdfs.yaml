# An HDFS with two NameNodes, reached on node ports. It needs zookeeper.yaml and znode.yaml, in any order.
#
#   kubectl apply -f examples/kubernetes/hdfs.yaml
#   kubectl wait --for=condition=Available hdfs/simple-hdfs --timeout=10m
#   kubectl get configmap simple-hdfs -o yaml
apiVersion: hdfs.kubedoop.dev/v1alpha1
kind: HdfsCluster
metadata:
  name: simple-hdfs
spec:
  clusterConfig:
    zookeeperConfigMapName: simple-znode
    dfsReplication: 2
    rackAwareness:
      - nodeLabel: topology.kubernetes.io/zone
  nameNodes:
    config:
      listenerClass: external-unstable # Hadoop authenticates nobody, so only on a network that you trust
    roleGroups:
      default:
        replicas: 2
  journalNodes:
    config:
      resources:
        cpu: {max: 1}
    roleGroups:
      default:
        replicas: 3
  dataNodes:
    config:
      listenerClass: external-unstable
      resources:
        cpu: {max: 1}
    roleGroups:
      default:
        replicas: 3
