package binding

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
)

// volume is one listener volume of a pod.
type volume struct {
	Request
	name       string // in the pod
	id         string // by which the kubelet asks the node plugin for it
	claim      string
	ephemeral  bool // the claim goes with the pod
	labels     map[string]string
	persistent *corev1.PersistentVolume // nil for an inline volume

	listener   string
	createdFor string // where the Listener's name comes from
	owner      metav1.OwnerReference
}

// createdForName marks a Listener that a claim has named, and so may share with others.
const createdForName = "name"

const annotationProvisionedBy = "pv.kubernetes.io/provisioned-by"

// IsListenerVolume reports whether a PersistentVolume is this driver's.
func IsListenerVolume(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI != nil && volume.Spec.CSI.Driver == listeners.GroupName
}

// MayBeListenerVolume reports whether a pod's volume could be this driver's. Only its claim can tell for sure.
func MayBeListenerVolume(source corev1.Volume) bool {
	return source.PersistentVolumeClaim != nil || source.Ephemeral != nil || source.CSI != nil && source.CSI.Driver == listeners.GroupName
}

func claimName(pod *corev1.Pod, source corev1.Volume) string {
	if source.PersistentVolumeClaim != nil {
		return source.PersistentVolumeClaim.ClaimName
	}
	return pod.Name + "-" + source.Name
}

// listenerVolumes finds a pod's listener volumes, in order. It is not complete while any
// of the pod's claims is unbound, since that might be one more.
func listenerVolumes(ctx context.Context, cluster client.Reader, pod *corev1.Pod) (volumes []volume, complete bool, err error) {
	complete = true
	for _, source := range pod.Spec.Volumes {
		if !MayBeListenerVolume(source) {
			continue
		}
		found := volume{name: source.Name, claim: claimName(pod, source), ephemeral: source.Ephemeral != nil, owner: ownerReference("Pod", pod)}
		if source.CSI != nil {
			// This is the ID that the kubelet gives an inline volume.
			found.id = fmt.Sprintf("csi-%x", sha256.Sum256([]byte(string(pod.UID)+source.Name)))
			found.Request = ReadRequest(source.CSI.VolumeAttributes)
			volumes = append(volumes, found)
			continue
		}
		claim, persistent, err := boundClaim(ctx, cluster, pod, source)
		switch {
		case err != nil:
			return nil, false, err
		case persistent == nil:
			complete = false
		case IsListenerVolume(persistent):
			found.id, found.labels, found.persistent = persistent.Spec.CSI.VolumeHandle, claim.Labels, persistent
			// A provisioned volume's attributes are only what its claim once said.
			if found.Request = ReadRequest(claim.Annotations); found.Request == (Request{}) && persistent.Annotations[annotationProvisionedBy] == "" {
				found.Request = ReadRequest(persistent.Spec.CSI.VolumeAttributes)
			}
			volumes = append(volumes, found)
		}
	}
	nameListeners(pod, volumes)
	return volumes, complete, nil
}

// boundClaim returns no volume while the claim is missing, unbound, or still an earlier pod's.
func boundClaim(ctx context.Context, cluster client.Reader, pod *corev1.Pod, source corev1.Volume) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume, error) {
	var claim corev1.PersistentVolumeClaim
	err := cluster.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: claimName(pod, source)}, &claim)
	if err != nil || claim.Spec.VolumeName == "" || source.Ephemeral != nil && !metav1.IsControlledBy(&claim, pod) {
		return nil, nil, client.IgnoreNotFound(err)
	}
	var persistent corev1.PersistentVolume
	err = cluster.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &persistent)
	// Anyone can write a volume's name into a claim. The volume says whose it is.
	if err != nil || persistent.Spec.ClaimRef == nil || persistent.Spec.ClaimRef.UID != claim.UID {
		return nil, nil, client.IgnoreNotFound(err)
	}
	return &claim, &persistent, nil
}

// nameListeners chooses each volume's Listener, and what a created one lives as long as.
// The volumes of the pod's first class share the pod's name, and those of a later class
// share the name of its first claim.
func nameListeners(pod *corev1.Pod, volumes []volume) {
	firstOfClass := map[string]*volume{}
	for i := range volumes {
		v := &volumes[i]
		switch first := firstOfClass[v.Class]; {
		case v.ListenerName != "":
			v.listener, v.createdFor = v.ListenerName, createdForName
		case first != nil:
			v.listener, v.createdFor = first.listener, first.createdFor
		case len(firstOfClass) == 0:
			v.listener, v.createdFor, firstOfClass[v.Class] = pod.Name, "pod/"+pod.Name, v
		case v.persistent == nil:
			// Two pods' inline volumes can come to one name, and have no claim that only one could get.
			v.listener, v.createdFor, firstOfClass[v.Class] = v.claim, "pod/"+pod.Name+"/"+v.name, v
		default:
			v.listener, v.createdFor, firstOfClass[v.Class] = v.claim, "claim/"+v.claim, v
		}
		// A Deployment's pods can share a lasting claim, which would gather a Listener for each.
		neverReturns := v.createdFor == "pod/"+pod.Name && pod.GenerateName != "" && !listener.IsReplica(pod)
		if v.persistent != nil && (!neverReturns || v.ephemeral) {
			v.owner = ownerReference("PersistentVolume", v.persistent)
		}
	}
}

func ownerReference(kind string, owner client.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "v1", Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
}
