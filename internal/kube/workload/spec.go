// Package workload runs a pack's service on Kubernetes. It renders each role group into a
// StatefulSet, its Services and its ConfigMap, and then prepares, joins, restarts and
// retires the pods as the pack says. A resource's controller only translates its fields.
package workload

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// The labels of everything that belongs to a cluster.
const (
	LabelKind      = "app.kubernetes.io/name"
	LabelCluster   = "app.kubernetes.io/instance"
	labelManager   = "app.kubernetes.io/managed-by"
	labelRole      = "app.kubernetes.io/component"
	labelRoleGroup = "app.kubernetes.io/role-group"
)

// longestGroupName leaves room for the hash in a label of a StatefulSet's pods.
const longestGroupName = 52

// Site is what the chart says of the Kubernetes cluster.
type Site struct {
	ClusterDomain           string
	ImageRegistry, ImageTag string
	ImagePullPolicy         corev1.PullPolicy
}

// Spec is a cluster in the words of its pack.
type Spec struct {
	Site
	Owner   client.Object
	Kind    schema.GroupKind
	Service *pack.Service
	Image   commons.Image
	Stopped bool
	// Config applies to all groups.
	Config render.Config
	// Secrets are files that every pod finds in product.SecretsDir. A change restarts the pods.
	Secrets map[string][]byte
	// Role is the pack's component that the groups run.
	Role       string
	RoleConfig commons.RoleConfig
	Groups     []Group
	// LowestID and HighestID bound the members' IDs.
	LowestID, HighestID int32
	// PortNames renames the pack's ports, where the resource's contract calls them otherwise.
	PortNames map[string]string

	// Unheeded says which fields have no effect.
	Unheeded []string
}

// Group is a set of pods that are alike.
type Group struct {
	Name     string
	Replicas int
	// FirstID, if set, is the ID of the pod with the ordinal 0, and the others count on from it.
	FirstID int32
	Config  render.Config
	// Pod has the defaults filled in.
	Pod       commons.PodConfig
	Overrides commons.Overrides
	// RolePodOverrides comes before the group's own, so that the two merge as a pod's lists do.
	RolePodOverrides *runtime.RawExtension
	JVM              commons.JVMArgumentOverrides
}

// Unheed notes that a field has no effect.
func (s *Spec) Unheed(format string, args ...any) {
	s.Unheeded = append(s.Unheeded, fmt.Sprintf(format, args...))
}

// Labels returns those that select all the cluster's pods.
func (s *Spec) Labels() labels.Set {
	return labels.Set{LabelKind: strings.ToLower(s.Kind.Kind), LabelCluster: s.Owner.GetName(), labelManager: s.Kind.Group, labelRole: s.Role}
}

func (s *Spec) groupLabels(group string) labels.Set {
	return labels.Merge(s.Labels(), labels.Set{labelRoleGroup: group})
}

// GroupName is the name of a group's StatefulSet, its ConfigMap and the Service for its clients.
func (s *Spec) GroupName(group string) string {
	return names.AtMost(longestGroupName, s.Owner.GetName()+"-"+s.Role+"-"+group)
}

// PeersName is the name of the headless Service through which a group's pods have names.
func (s *Spec) PeersName(group string) string { return s.GroupName(group) + "-headless" }

// Host returns the DNS name of one of the cluster's Services.
func (s *Spec) Host(service string) string {
	return service + "." + s.Owner.GetNamespace() + ".svc." + s.ClusterDomain
}

// sharedName is that of what the whole cluster has one of.
func (s *Spec) sharedName() string { return s.Owner.GetName() + "-" + s.Service.Name }

// Merge lays each of layers over those before it: maps by key, and anything else whole.
func Merge[T any](layers ...T) (result T, err error) {
	merged := map[string]any{}
	for _, layer := range layers {
		var fields map[string]any
		if err := convert(layer, &fields); err != nil {
			return result, err
		}
		mergeInto(merged, fields)
	}
	err = convert(merged, &result)
	return result, err
}

func mergeInto(below, above map[string]any) {
	for key, value := range above {
		inner, isMap := value.(map[string]any)
		// An empty map says "none", as in cpu: {}.
		if old, wasMap := below[key].(map[string]any); isMap && wasMap && (len(inner) > 0 || key != "cpu") {
			mergeInto(old, inner)
		} else {
			below[key] = value
		}
	}
}

func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
