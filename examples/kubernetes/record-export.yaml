# The ZooKeeper of zookeeper.yaml, for host clusters: `claims: {orders: {znode: kube/zookeeper}}`.
# docs/discovery.md says what the Secret holds.
apiVersion: howdah.dev/v1alpha1
kind: RecordExport
metadata:
  name: to-hosts
spec:
  secretName: howdah-server
  cluster: kube
  records:
    - {name: zookeeper, configMap: simple-zk-nodeport}
