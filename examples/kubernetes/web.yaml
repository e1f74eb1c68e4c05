# A web server on a node port, which answers with the address that it was published at.
#
#   kubectl apply -f examples/kubernetes/web.yaml
#   kubectl get listeners
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: web
spec:
  serviceName: web
  # A listener claim that stayed would keep its Service, and its class for the next pod.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {runAsUser: 1000, runAsNonRoot: true}
      containers:
        - name: web
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              . /kubedoop/listener/default-address/env
              echo "$HOSTNAME is at $HTTP_ENDPOINT" | tee /tmp/index.html
              exec httpd -f -p 8080 -h /tmp
          ports:
            - {name: http, containerPort: 8080}
          volumeMounts:
            - {name: listener, mountPath: /kubedoop/listener, readOnly: true}
  volumeClaimTemplates:
    - metadata:
        name: listener
        annotations:
          listeners.kubedoop.dev/class: external-unstable
      spec:
        storageClassName: listeners.kubedoop.dev
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Mi}}
