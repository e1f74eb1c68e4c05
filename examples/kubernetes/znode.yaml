# A private path in that ZooKeeper. A consumer names only the ConfigMap simple-znode.
apiVersion: zookeeper.kubedoop.dev/v1alpha1
kind: ZookeeperZnode
metadata:
  name: simple-znode
spec:
  clusterRef:
    name: simple-zk
