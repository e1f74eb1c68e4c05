package client

import (
	"context"
	"net/http"
	"strings"
)

// contractPrefix is where Ambari's contract lies. The calls in this file, and UploadPack, use it.
const contractPrefix = "/api/v1"

// StackExtension is a set of services that can be bound to stacks.
type StackExtension struct {
	Name          string  `json:"name"`
	Version       string  `json:"version"`
	MinimumStacks []Stack `json:"minimum_stacks" doc:"It fits each at that version or a later one."`
	AnyStack      bool    `json:"any_stack,omitempty" doc:"It is from before Ambari 3.1, and can be bound to other stacks too."`
	Addon         bool    `json:"addon,omitempty" doc:"It stands for such a pack's addon, which is on exactly its minimum stacks without a binding."`
}

// ExtensionBinding attaches an extension to a stack.
type ExtensionBinding struct {
	StackName        string `json:"stack_name"`
	StackVersion     string `json:"stack_version"`
	ExtensionName    string `json:"extension_name"`
	ExtensionVersion string `json:"extension_version"`
}

// Stack returns the stack that b attaches to.
func (b ExtensionBinding) Stack() Stack { return Stack{Name: b.StackName, Version: b.StackVersion} }

func (b ExtensionBinding) String() string {
	return b.ExtensionName + "/" + b.ExtensionVersion + " on " + b.Stack().String()
}

// Catalog lists the services that can be chosen, and the clusters that they can go to.
type Catalog struct {
	Items        []CatalogItem        `json:"items"`
	Unavailable  []UnavailableRelease `json:"unavailable"`
	Destinations []CatalogDestination `json:"destinations"`
}

// CatalogItem is one service of one release on one stack.
type CatalogItem struct {
	ID            string `json:"id"`
	ReleaseID     string `json:"release_id"`
	ArchiveDigest string `json:"archive_digest"`
	ServiceName   string `json:"service_name"`
	DisplayName   string `json:"display_name"`
	Description   string `json:"description"`
	// Label is the version that the definition gives itself: neither the pack's nor the software's.
	Label            string             `json:"service_version"`
	StackName        string             `json:"stack_name"`
	StackVersion     string             `json:"stack_version"`
	RequiredServices []string           `json:"required_services"`
	Bindings         []ExtensionBinding `json:"bindings"`
	// ReleaseIDs are the release and all that it depends on.
	ReleaseIDs []string `json:"release_ids"`
	Enabled    bool     `json:"enabled"`
	ClientOnly bool     `json:"client_only"`
}

// Stack returns the stack that the service is offered on.
func (i CatalogItem) Stack() Stack { return Stack{Name: i.StackName, Version: i.StackVersion} }

// UnavailableRelease is one that is imported, but whose definitions cannot be used.
type UnavailableRelease struct {
	ReleaseID string `json:"release_id"`
	Code      string `json:"code"`
	Message   string `json:"message"`
}

// CatalogDestination is a cluster that services can be added to.
type CatalogDestination struct {
	ClusterID    int64  `json:"cluster_id"`
	ClusterName  string `json:"cluster_name"`
	StackName    string `json:"stack_name"`
	StackVersion string `json:"stack_version"`
}

// Stack returns the cluster's stack.
func (d CatalogDestination) Stack() Stack { return Stack{Name: d.StackName, Version: d.StackVersion} }

// The types of a ReleaseUsage, and the fields that each sets.
const (
	ReleaseUsageDependency = "PACKAGE_DEPENDENCY"  // ReleaseID
	ReleaseUsageBinding    = "BINDING"             // Binding
	ReleaseUsageOperation  = "LIFECYCLE_OPERATION" // OperationID
	ReleaseUsageStack      = "CLUSTER_STACK"       // ClusterID, ClusterName and Stack
	ReleaseUsageService    = "DEPLOYED_SERVICE"    // ClusterID and ServiceName
)

// ReleaseUsage is something that keeps a release from being uninstalled.
type ReleaseUsage struct {
	Type        string            `json:"type"`
	ReleaseID   string            `json:"release_id,omitempty"`
	Binding     *ExtensionBinding `json:"binding,omitempty"`
	OperationID string            `json:"operation_id,omitempty"`
	ClusterID   int64             `json:"cluster_id,omitempty"`
	ClusterName string            `json:"cluster_name,omitempty"`
	Stack       Stack             `json:"stack,omitzero"`
	ServiceName string            `json:"service_name,omitempty"`
}

func getContract[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: contractPrefix + path, outsideAPI: true})
}

// Catalog lists the services of every imported release, enabled or not.
func (c *Client) Catalog(ctx context.Context) (Catalog, error) {
	return getContract[Catalog](ctx, c, "/mpack_services")
}

// Stacks lists the stacks that a new cluster can use.
func (c *Client) Stacks(ctx context.Context) ([]Stack, error) {
	answer, err := getContract[struct {
		Stacks []Stack `json:"target_stack_versions"`
	}](ctx, c, "/mpack_capabilities")
	return answer.Stacks, err
}

// ExtensionBindings lists the bindings in effect.
func (c *Client) ExtensionBindings(ctx context.Context) ([]ExtensionBinding, error) {
	answer, err := getContract[List[ExtensionBinding]](ctx, c, "/mpack_bindings")
	return answer.Items, err
}

// ReleaseUsages tells what keeps a release, given as NAME/VERSION, from being uninstalled.
func (c *Client) ReleaseUsages(ctx context.Context, releaseID string) ([]ReleaseUsage, error) {
	name, version, _ := strings.Cut(releaseID, "/")
	answer, err := getContract[struct {
		Blockers []ReleaseUsage `json:"blockers"`
	}](ctx, c, join("mpacks", name, "versions", version, "usages"))
	return answer.Blockers, err
}
