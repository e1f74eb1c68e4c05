apiVersion: v2
name: howdah
description: Howdah's operator, which exposes workloads by listener classes and runs ZooKeeper and HDFS
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
