image:
  # Where `make images REGISTRY=...` has pushed. The default suits an image that was loaded onto the nodes.
  registry: localhost
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets in the release's namespace.
  pullSecrets: []

# The cluster's DNS domain, which ends the address of a ClusterIP Listener.
clusterDomain: cluster.local

# The kubelet's root directory, as the kubelet itself names it.
kubeletDir: /var/lib/kubelet

# Leaves out ZooKeeper, HDFS and the sharing of records, and with them the controller's rights to Secrets and StatefulSets.
listenersOnly: false

# debug, info, warn or error
logLevel: info

controller:
  # One leads, and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 20m, memory: 64Mi}
  priorityClassName: ""
  podAnnotations: {}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  # Empty spreads the replicas over nodes.
  affinity: {}

# The plugin must run wherever a pod with a listener volume can.
node:
  resources:
    requests: {cpu: 5m, memory: 32Mi}
  priorityClassName: ""
  podAnnotations: {}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations:
    - operator: Exists
  affinity: {}
