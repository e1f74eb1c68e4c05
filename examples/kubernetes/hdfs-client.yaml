# A pod that lists the file system of hdfs.yaml, and knows only its ConfigMap. Any image with Hadoop's
# `hdfs` would do, with HADOOP_CONF_DIR=/conf. Howdah's own has only the jars, so this names the class.
#
#   kubectl apply -f examples/kubernetes/hdfs-client.yaml
#   kubectl wait --for=jsonpath='{.status.phase}'=Succeeded pod/hdfs-client --timeout=5m
#   kubectl logs hdfs-client
apiVersion: v1
kind: Pod
metadata:
  name: hdfs-client
spec:
  restartPolicy: Never
  volumes:
    - name: record
      configMap: {name: simple-hdfs}
  containers:
    - name: main
      image: localhost/howdah-hadoop:3.5.0-0.1.0 # change it to the NameNodes', if yours come from a registry
      command: [java, -cp, "/conf:/opt/product/share/hadoop/common/lib/*", org.apache.hadoop.fs.FsShell, -ls, /]
      volumeMounts:
        - {name: record, mountPath: /conf}
