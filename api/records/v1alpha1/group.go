// Package v1alpha1 holds the resources that carry discovery records between Kubernetes and a Howdah server.
//
// +kubebuilder:object:generate=true
// +groupName=howdah.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group.
const GroupName = "howdah.dev"

// GroupVersion names the API of this package.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers the resources of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RecordImport{}, &RecordImportList{}, &RecordExport{}, &RecordExportList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
