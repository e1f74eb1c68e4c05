package control

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

// pod is a scheduled pod. Its fields are YAML.
type pod struct{ name, node, metadata, labels, volumes, containers string }

func (p pod) create(s *space.Space) *corev1.Pod {
	s.T.Helper()
	s.Create("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s}, %s}, spec: {nodeName: $NS-%s, volumes: [%s], containers: [%s]}}",
		p.name, p.labels, p.metadata, cmp.Or(p.node, "a"), p.volumes,
		cmp.Or(p.containers, "{name: main, image: main, ports: [{name: http, containerPort: 8080}]}"))
	return space.Get[corev1.Pod](s, p.name)
}

func remove(s *space.Space, pod string) {
	s.T.Helper()
	space.Delete[corev1.Pod](s, pod, client.GracePeriodSeconds(0))
}

// inline is a volume with one attribute of the driver's.
func inline(name, attribute string) string {
	return fmt.Sprintf("{name: %s, csi: {driver: listeners.kubedoop.dev, volumeAttributes: {listeners.kubedoop.dev/%s}}},", name, attribute)
}

func claimed(name, claim string) string {
	return fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %s}},", name, claim)
}

// claim is one for which the scheduler has chosen the node $NS-a. Its annotations are the driver's.
type claim struct {
	name, metadata, spec string
	annotations          []string
}

func (c claim) create(s *space.Space) {
	s.T.Helper()
	class := s.Parse("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: listeners.kubedoop.dev}, provisioner: listeners.kubedoop.dev, volumeBindingMode: WaitForFirstConsumer}")
	s.Must(client.IgnoreAlreadyExists(cluster.Create(s.T.Context(), class)))
	annotations := "volume.kubernetes.io/storage-provisioner: listeners.kubedoop.dev, volume.kubernetes.io/selected-node: $NS-a"
	for _, annotation := range c.annotations {
		annotations += ", listeners.kubedoop.dev/" + annotation
	}
	s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {%s}, %s},
  spec: {storageClassName: listeners.kubedoop.dev, accessModes: [ReadWriteMany], resources: {requests: {storage: "1"}}, %s}}`, c.name, annotations, c.metadata, c.spec)
}

// bind waits for the provisioner, and then does what the controller manager would.
func bind(s *space.Space, claim string) *corev1.PersistentVolume {
	s.T.Helper()
	volume := space.Get[corev1.PersistentVolume](s, "pvc-"+string(space.Get[corev1.PersistentVolumeClaim](s, claim).UID))
	space.Patch[corev1.PersistentVolumeClaim](s, claim, "spec: {volumeName: "+volume.Name+"}")
	return volume
}

func bound(s *space.Space, name string, annotations ...string) *corev1.PersistentVolume {
	s.T.Helper()
	claim{name: name, annotations: annotations}.create(s)
	return bind(s, name)
}

func recordOf(s *space.Space, pod string) string {
	s.T.Helper()
	return "pod-" + string(space.Get[corev1.Pod](s, pod).UID)
}

// recorded waits for a volume's entry in its pod's PodListeners, and for its first address if one is given.
func recorded(s *space.Space, pod, volume string, first ...string) listeners.PodListener {
	s.T.Helper()
	return space.Await(s, recordOf(s, pod), func(record *listeners.PodListeners) error {
		found := record.Spec.Listeners[volume].ListenerIngresses
		if len(found) == 0 || len(first) > 0 && found[0].Address != s.Expand(first[0]) {
			return fmt.Errorf("%s has %v", volume, found)
		}
		return nil
	}).Spec.Listeners[volume]
}

func owners(object client.Object) (names []string) {
	for _, owner := range object.GetOwnerReferences() {
		names = append(names, owner.Kind+"/"+owner.Name)
	}
	return names
}
