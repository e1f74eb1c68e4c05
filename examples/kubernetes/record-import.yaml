# The HDFS of the host cluster "storage", as the ConfigMap storage-hdfs. A pod mounts that as its Hadoop config.
# docs/discovery.md says what the Secret holds.
apiVersion: howdah.dev/v1alpha1
kind: RecordImport
metadata:
  name: storage-hdfs
spec:
  secretName: howdah-server
  record: storage/hdfs
