// Package v1alpha1 holds the resources that run ZooKeeper on Kubernetes, and that give each
// of its consumers a path of its own.
//
// +kubebuilder:object:generate=true
// +groupName=zookeeper.kubedoop.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group.
const GroupName = "zookeeper.kubedoop.dev"

// GroupVersion names the API of this package.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers the resources of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ZookeeperCluster{}, &ZookeeperClusterList{}, &ZookeeperZnode{}, &ZookeeperZnodeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
