// Package v1alpha1 holds the resources that expose workloads on Kubernetes. An
// administrator writes a ListenerClass, a workload gets a Listener, and PodListeners
// records where each pod was published.
//
// +kubebuilder:object:generate=true
// +groupName=listeners.kubedoop.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group. The CSI driver and its StorageClass have the same name.
const GroupName = "listeners.kubedoop.dev"

// GroupVersion names the API of this package.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers the resources of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ListenerClass{}, &ListenerClassList{},
		&Listener{}, &ListenerList{},
		&PodListeners{}, &PodListenersList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// The annotations of a claim for a listener volume.
const (
	// AnnotationClass is the class of the Listener that is created for the volume.
	AnnotationClass = GroupName + "/class"
	// AnnotationListenerName is the Listener to bind. The default is the pod's name.
	AnnotationListenerName = GroupName + "/listenerName"
	// AnnotationListenOnNodePorts, as "true", sets that field of the Listener that is created.
	AnnotationListenOnNodePorts = "howdah.dev/listenOnNodePorts"
)

// The labels by which a PersistentVolume names its Listener.
const (
	LabelListenerName      = GroupName + "/listenerName"
	LabelListenerNamespace = GroupName + "/listenerNamespace"
)
