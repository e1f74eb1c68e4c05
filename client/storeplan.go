package client

import (
	"context"
	"net/http"
	"time"
)

// The actions of a StoreMutation, and what each takes.
const (
	StoreActionImport    = "IMPORT"    // archives
	StoreActionInstall   = "INSTALL"   // archives, and bindings if it activates
	StoreActionEnable    = "ENABLE"    // releases, and any bindings
	StoreActionUpdate    = "UPDATE"    // the new archives, the old releases, and any bindings
	StoreActionBind      = "BIND"      // releases and bindings
	StoreActionUnbind    = "UNBIND"    // releases and bindings
	StoreActionUninstall = "UNINSTALL" // releases
)

// StoreActionRollback is the action of a plan from PlanStoreRollback.
const StoreActionRollback = "ROLLBACK"

// StoreMutation asks for a change to the store.
type StoreMutation struct {
	Action         string             `json:"action" doc:"IMPORT, INSTALL, ENABLE, UPDATE, BIND, UNBIND or UNINSTALL."`
	ArchiveDigests []string           `json:"archive_digests,omitempty"`
	ReleaseIDs     []string           `json:"release_ids,omitempty"`
	Bindings       []ExtensionBinding `json:"bindings,omitempty"`
	Activate       bool               `json:"activate,omitempty" doc:"False for IMPORT, either for INSTALL and UNINSTALL, and true for the rest."`
	Maintenance    bool               `json:"maintenance,omitempty" doc:"Consents to changing a service in use, and to waiting for a restart."`
}

// ServiceSelection asks for services of the catalog.
type ServiceSelection struct {
	ServiceIDs  []string `json:"service_ids" doc:"The IDs of items of the catalog."`
	ClusterID   int64    `json:"cluster_id,omitempty" doc:"A destination of the catalog. Without it, the services are for a new cluster."`
	Maintenance bool     `json:"maintenance,omitempty"`
}

// StoreRollbackRequest asks for the definitions of an earlier snapshot. A rollback restores no data.
type StoreRollbackRequest struct {
	Snapshot    string `json:"snapshot,omitempty" doc:"An ID or its beginning. The default is the snapshot before the one in effect."`
	Maintenance bool   `json:"maintenance,omitempty"`
}

// StorePlan says what a change to the store would do.
type StorePlan struct {
	ID                  string    `json:"id"`
	Digest              string    `json:"digest" doc:"Of the whole plan, as /api/v1 gives it."`
	Title               string    `json:"title"`
	Action              string    `json:"action"`
	ExpiresAt           time.Time `json:"expires_at"`
	CatalogRevision     int64     `json:"catalog_revision"`
	PreviousSnapshot    string    `json:"previous_snapshot"`
	CandidateSnapshot   string    `json:"candidate_snapshot" doc:"Another is published if an unrelated change comes first."`
	AffectedClusters    []string  `json:"affected_clusters"`
	MaintenanceRequired bool      `json:"maintenance_required"`
	RestartRequired     bool      `json:"restart_required" doc:"The operation waits until the server is restarted."`

	// ArchiveDigests are those that were asked for, whether or not they are imported already.
	ArchiveDigests []string `json:"archive_digests"`

	// These four list release IDs.
	Imports     []string `json:"imports"`
	Activates   []string `json:"activates"`
	Deactivates []string `json:"deactivates"`
	Uninstalls  []string `json:"uninstalls"`

	Binds         []ExtensionBinding `json:"binds"`
	Unbinds       []ExtensionBinding `json:"unbinds"`
	Choices       []DependencyChoice `json:"choices"`
	AddedServices []AddedService     `json:"added_services"`
	Definitions   []DefinitionChange `json:"definitions"`
	Hooks         []PlannedHook      `json:"hooks" doc:"In the order in which they run."`
	Warnings      []string           `json:"warnings"`
	Chosen        *ChosenServices    `json:"chosen,omitempty" doc:"Only in a plan for services."`
}

// DependencyChoice is the release that meets one dependency of another.
type DependencyChoice struct {
	ReleaseID  string   `json:"release_id"`
	Wanted     string   `json:"wanted" doc:"The dependency, in words."`
	Chosen     string   `json:"chosen"`
	PassedOver []string `json:"passed_over,omitempty" doc:"Older releases that would also do."`
}

// AddedService is one that nobody chose, and that a chosen one requires.
type AddedService struct {
	Service    string `json:"service"`
	ReleaseID  string `json:"release_id"`
	RequiredBy string `json:"required_by"`
}

// DefinitionChange is a service whose definition comes, goes or changes on a stack.
type DefinitionChange struct {
	Stack      Stack                  `json:"stack"`
	Service    string                 `json:"service"`
	Before     *ServiceDefinition     `json:"before,omitempty" doc:"Absent for one that comes."`
	After      *ServiceDefinition     `json:"after,omitempty" doc:"Absent for one that goes."`
	Clusters   []string               `json:"clusters,omitempty" doc:"Those that have the service."`
	Components []string               `json:"components,omitempty" doc:"A line for each that comes, goes or changes."`
	Defaults   []DefaultChange        `json:"defaults,omitempty"`
	Files      []DefinitionFileChange `json:"files,omitempty"`
}

// DefaultChange is a config property whose default changes. Nil stands for no such property.
type DefaultChange struct {
	ConfigType string  `json:"config_type"`
	Key        string  `json:"key"`
	Before     *string `json:"before"`
	After      *string `json:"after"`
}

// DefinitionFileChange is a file of a definition that differs.
type DefinitionFileChange struct {
	Path   string `json:"path"`
	Change string `json:"change" doc:"added, removed or changed."`
	Diff   string `json:"diff,omitempty" doc:"A unified diff, for text that is not too long."`
}

// PlannedHook is a hook that an operation would run.
type PlannedHook struct {
	ReleaseID string   `json:"release_id"`
	Hook      PackHook `json:"hook"`
}

// PlanStoreMutation says what a change to the store would do.
func (c *Client) PlanStoreMutation(ctx context.Context, wanted StoreMutation) (StorePlan, error) {
	return call[StorePlan](ctx, c, request{method: http.MethodPost, path: "/store/plans", body: wanted})
}

// PlanServices says what enabling some services would do. Its operation ends in a ServiceHandoff.
func (c *Client) PlanServices(ctx context.Context, wanted ServiceSelection) (StorePlan, error) {
	return call[StorePlan](ctx, c, request{method: http.MethodPost, path: "/store/service-plans", body: wanted})
}

// PlanStoreRollback says what returning to an earlier snapshot would do.
func (c *Client) PlanStoreRollback(ctx context.Context, wanted StoreRollbackRequest) (StorePlan, error) {
	return call[StorePlan](ctx, c, request{method: http.MethodPost, path: "/store/rollback-plans", body: wanted})
}

// StorePlan returns a plan that was made earlier, even if it has expired.
func (c *Client) StorePlan(ctx context.Context, id string) (StorePlan, error) {
	return get[StorePlan](ctx, c, join("store", "plans", id))
}

// ApplyStorePlan starts to carry out a plan of the store.
func (c *Client) ApplyStorePlan(ctx context.Context, id string) (Operation, error) {
	return c.submit(ctx, join("store", "plans", id, "apply"), nil)
}
