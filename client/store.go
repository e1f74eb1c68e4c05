package client

import (
	"context"
	"net/http"
	"time"
)

// Release is one version of a pack.
type Release struct {
	ID            string           `json:"id" doc:"NAME/VERSION."`
	Name          string           `json:"name"`
	Version       string           `json:"version"`
	Description   string           `json:"description,omitempty"`
	ArchiveDigest string           `json:"archive_digest"`
	Size          int64            `json:"size" doc:"Of the archive, in bytes."`
	Imported      bool             `json:"imported" doc:"False once it has been uninstalled."`
	Active        bool             `json:"active" doc:"It is part of the snapshot in effect."`
	BuiltIn       bool             `json:"built_in"`
	Problem       string           `json:"problem,omitempty" doc:"Why it is unavailable."`
	Caveat        string           `json:"caveat,omitempty" doc:"Set if it is in effect although one of its hooks never succeeded."`
	Notes         []string         `json:"notes,omitempty" doc:"How a pack from before Ambari 3.1 is read, and what is left out of it."`
	Signers       []string         `json:"signers" doc:"The IDs of the keys whose signatures were verified."`
	Dependencies  []string         `json:"dependencies" doc:"The IDs of the releases that were chosen for it."`
	Services      []ReleaseService `json:"services"`
	Extensions    []StackExtension `json:"extensions"`
	Stacks        []Stack          `json:"stacks" doc:"Those that it provides."`
	Hooks         []PackHook       `json:"hooks"`
}

// ReleaseService is a service that a release offers on a stack.
type ReleaseService struct {
	Name      string   `json:"name"`
	Label     string   `json:"label" doc:"The version that the definition gives itself: neither the pack's nor the software's."`
	Stack     Stack    `json:"stack"`
	Enabled   bool     `json:"enabled"`
	Scripted  bool     `json:"scripted" doc:"It is described by metainfo.xml, and its scripts run it: as root, with Python 3."`
	Obstacles []string `json:"obstacles,omitempty" doc:"Why it cannot run, each with its file and line."`
}

// PackHook is a script of a pack that runs on the server.
type PackHook struct {
	Name           string `json:"name" doc:"before- or after-, and then install, upgrade or uninstall."`
	Type           string `json:"type" doc:"python or shell."`
	Script         string `json:"script"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	Idempotent     bool   `json:"idempotent"`
	Scope          string `json:"scope" doc:"DEFINITIONS, or SERVER for one that runs only while the server starts."`
}

// StoreSnapshot is a set of active releases and bindings that has been in effect.
type StoreSnapshot struct {
	ID          string             `json:"id"`
	Effective   bool               `json:"effective" doc:"It is in effect now."`
	Title       string             `json:"title" doc:"The change that led to it."`
	OperationID string             `json:"operation_id,omitempty"`
	PublishedAt time.Time          `json:"published_at,omitzero"`
	ReleaseIDs  []string           `json:"release_ids"`
	Bindings    []ExtensionBinding `json:"bindings"`
}

// StoreGCRequest asks the store to remove what nothing refers to. Nil means the server's default.
type StoreGCRequest struct {
	DryRun             bool   `json:"dry_run,omitempty"`
	KeepSnapshots      *int   `json:"keep_snapshots,omitempty" minimum:"0" doc:"How many earlier snapshots a rollback can still return to."`
	KeepUploadsSeconds *int64 `json:"keep_uploads_seconds,omitempty" minimum:"0" maximum:"3153600000" doc:"How long an upload waits for a plan to name it."`
}

// StoreGCReport tells what was removed or, in a dry run, would be.
type StoreGCReport struct {
	DryRun       bool             `json:"dry_run"`
	Removed      []StoreGCArchive `json:"removed"`
	Kept         []StoreGCArchive `json:"kept" doc:"Archives that are not imported, and that something refers to."`
	ExpiredPlans int              `json:"expired_plans"`
}

// StoreGCArchive is an archive, and why it was removed or kept.
type StoreGCArchive struct {
	ReleaseID     string `json:"release_id,omitempty"`
	ArchiveDigest string `json:"archive_digest"`
	Size          int64  `json:"size"`
	Reason        string `json:"reason"`
}

// Releases lists every release that the store knows, by name and then version.
func (c *Client) Releases(ctx context.Context) ([]Release, error) {
	return list[Release](ctx, c, "/store/releases")
}

// StoreSnapshots lists the snapshots, newest first.
func (c *Client) StoreSnapshots(ctx context.Context) ([]StoreSnapshot, error) {
	return list[StoreSnapshot](ctx, c, "/store/snapshots")
}

// StoreGC removes the archives and plans that nothing refers to.
func (c *Client) StoreGC(ctx context.Context, wanted StoreGCRequest) (StoreGCReport, error) {
	return call[StoreGCReport](ctx, c, request{method: http.MethodPost, path: "/store/gc", body: wanted})
}
