// Package workload runs a pack's service on Kubernetes. It renders each role group into a
// StatefulSet, its Services and its ConfigMap, and then prepares, joins, restarts and
// retires the pods as the pack says. A resource's controller only translates its fields.
package workload

import (
	"fmt"
	"slices"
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
	labelKind      = "app.kubernetes.io/name"
	labelCluster   = "app.kubernetes.io/instance"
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
	Owner client.Object
	// Status is the owner's, which the engine keeps.
	Status    *commons.ClusterStatus
	Kind      schema.GroupKind
	Service   *pack.Service
	Image     commons.Image
	Operation commons.ClusterOperation
	// Roles are in the order in which they start.
	Roles []*Role

	// Config applies to all groups, and to the record.
	Config render.Config
	// Records holds those that the service uses.
	Records map[string]render.Record
	// Secrets are files that every pod finds in product.SecretsDir. A change restarts the pods.
	Secrets map[string][]byte
	// RackLevels gives a worker's rack. Without any, each node is a rack.
	RackLevels []RackLevel

	// Unheeded says which fields have no effect.
	Unheeded []string

	founding founding
}

// RackLevel names a label of either a worker's node or its pod.
type RackLevel struct{ NodeLabel, PodLabel string }

// Reach says how a role's single pods are reached.
type Reach int

const (
	// ByPodName is enough for pods that only their peers tell apart.
	ByPodName Reach = iota
	// ByOwnService gives each a Service of its name, which resolves even while there is no pod.
	ByOwnService
	// AsMaster gives each a Listener that lasts as long as the cluster.
	AsMaster
	// AsWorker gives each pod a Listener, whose address it reports to the masters as its own.
	AsWorker
)

// Role is a component of the pack, with whatever runs beside it.
type Role struct {
	Name  string
	Reach Reach
	// DataDir lies below product.DataDir.
	DataDir string
	// Fixed refuses to add or remove members once the cluster has its data.
	Fixed bool
	// LowestID and HighestID bound the members' IDs.
	LowestID, HighestID int32
	// PortNames renames the pack's ports, where the resource's contract calls them otherwise.
	PortNames map[string]string

	Config commons.RoleConfig
	Groups []*Group
}

// Group is a set of pods that are alike.
type Group struct {
	Name     string
	Replicas int
	// FirstID, if set, is the ID of the pod with the ordinal 0, and the others count on from it.
	FirstID       int32
	ListenerClass string
	Config        render.Config
	// OwnConfig goes over Config, for one component of the pod.
	OwnConfig map[string]render.Config
	// Pod has the defaults filled in.
	Pod       commons.PodConfig
	Overrides commons.Overrides
	// RolePodOverrides comes before the group's own, so that the two merge as a pod's lists do.
	RolePodOverrides *runtime.RawExtension
	JVM              commons.JVMArgumentOverrides
}

// Replicas counts the pods that the spec asks for.
func (r *Role) Replicas() (count int) {
	for _, group := range r.Groups {
		count += group.Replicas
	}
	return count
}

func (r *Role) group(name string) *Group {
	if at := slices.IndexFunc(r.Groups, func(group *Group) bool { return group.Name == name }); at >= 0 {
		return r.Groups[at]
	}
	return nil
}

func (r *Role) hasListeners() bool { return r.Reach == AsMaster || r.Reach == AsWorker }

// Role returns nil if the cluster has none of that name.
func (s *Spec) Role(name string) *Role {
	if at := slices.IndexFunc(s.Roles, func(role *Role) bool { return role.Name == name }); at >= 0 {
		return s.Roles[at]
	}
	return nil
}

func (s *Spec) component(role *Role) pack.Component { return s.Service.Components[role.Name] }

// wants is false for a component that the pack runs only with several of another.
func (s *Spec) wants(component string) bool {
	with := s.Role(s.Service.Components[component].Count.WithSeveral)
	return with == nil || with.Replicas() > 1
}

// sidecar returns the component that runs beside a role's, or "".
func (s *Spec) sidecar(role *Role) string {
	for name, component := range s.Service.Components {
		if component.Beside == role.Name && s.wants(name) {
			return name
		}
	}
	return ""
}

// Unheed notes that a field has no effect.
func (s *Spec) Unheed(format string, args ...any) {
	s.Unheeded = append(s.Unheeded, fmt.Sprintf(format, args...))
}

// Labels returns those that select all the cluster's pods.
func (s *Spec) Labels() labels.Set {
	return labels.Set{labelKind: strings.ToLower(s.Kind.Kind), labelCluster: s.Owner.GetName(), labelManager: s.Kind.Group}
}

func (s *Spec) roleLabels(role string) labels.Set {
	return labels.Merge(s.Labels(), labels.Set{labelRole: role})
}

func (s *Spec) groupLabels(role, group string) labels.Set {
	return labels.Merge(s.roleLabels(role), labels.Set{labelRoleGroup: group})
}

// GroupName is the name of a group's StatefulSet, its ConfigMap and the Service for its clients.
func (s *Spec) GroupName(role, group string) string {
	return names.AtMost(longestGroupName, s.Owner.GetName()+"-"+role+"-"+group)
}

// PeersName is the name of the headless Service through which a group's pods have names.
func (s *Spec) PeersName(role, group string) string { return s.GroupName(role, group) + "-headless" }

// Host returns the DNS name of one of the cluster's Services.
func (s *Spec) Host(service string) string {
	return service + "." + s.Owner.GetNamespace() + ".svc." + s.ClusterDomain
}

// sharedName is that of what the whole cluster has one of.
func (s *Spec) sharedName() string { return s.Owner.GetName() + "-" + s.Service.Name }
