// Package v1alpha1 holds the resource that runs HDFS on Kubernetes.
//
// +kubebuilder:object:generate=true
// +groupName=hdfs.kubedoop.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group.
const GroupName = "hdfs.kubedoop.dev"

// GroupVersion names the API of this package.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers the resources of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HdfsCluster{}, &HdfsClusterList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
