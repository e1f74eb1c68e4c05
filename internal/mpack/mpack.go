// Package mpack reads and writes the envelope of a pack: its manifest, its archive,
// bundles of archives, and the source tree that they are built from. The formats are
// those of Ambari's management packs. It knows nothing of the services inside.
package mpack

// ManifestFile is the name of a pack's manifest.
const ManifestFile = "mpack.json"

// Stack names one version of a stack.
type Stack struct {
	Name    string `json:"stack_name"`
	Version string `json:"stack_version"`
}

func (s Stack) String() string { return s.Name + "/" + s.Version }

// Manifest is a pack's mpack.json.
type Manifest struct {
	Name          string        `json:"name"`
	Version       string        `json:"version"`
	Description   string        `json:"description,omitempty"`
	Artifacts     []Artifact    `json:"artifacts"`
	Dependencies  []Dependency  `json:"dependencies,omitempty"`
	Hooks         []Hook        `json:"hooks,omitempty"`
	Prerequisites Prerequisites `json:"prerequisites,omitzero"`
}

// The types of an artifact.
const (
	ExtensionDefinitions  = "extension-definitions"
	ServiceDefinitions    = "service-definitions"
	StackAddonDefinitions = "stack-addon-service-definitions"
	StackDefinitions      = "stack-definitions"
)

// Artifact is a directory of definitions.
type Artifact struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	SourceDir string `json:"source_dir"`
	// Addons is given for StackAddonDefinitions, and for no other type.
	Addons []Addon `json:"service_versions_map,omitempty"`
}

// Addon puts one version of a service into some stacks.
type Addon struct {
	Service string  `json:"service_name"`
	Version string  `json:"service_version"`
	Stacks  []Stack `json:"applicable_stacks"`
}

// Dependency names another pack, by one version or by an inclusive range.
type Dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version,omitempty"`
	MinVersion string `json:"min_version,omitempty"`
	MaxVersion string `json:"max_version,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

// The scopes of a hook: what its author promises to keep to.
const (
	ScopeDefinitions = "DEFINITIONS"
	ScopeServer      = "SERVER"
)

// Hook is a script that runs on the server when a pack is installed, upgraded or uninstalled.
type Hook struct {
	// Name is before- or after-, and then install, upgrade or uninstall.
	Name string `json:"name"`
	// Type is python or shell.
	Type           string `json:"type"`
	Script         string `json:"script"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	Idempotent     bool   `json:"idempotent"`
	// Scope is ScopeServer if the manifest gives none.
	Scope string `json:"scope,omitempty"`
}

// Prerequisites are what a pack needs of the server.
type Prerequisites struct {
	MinAmbariVersion string `json:"min_ambari_version,omitempty"`
	MaxAmbariVersion string `json:"max_ambari_version,omitempty"`
	// MinStacks is met by any one of its stacks, at that version or a later one.
	MinStacks []Stack `json:"min_stack_versions,omitempty"`
}

// Pack is the index of one archive that has passed every check of the envelope.
// It is stored, so its JSON form may only gain fields.
type Pack struct {
	// Digest and Size are those of the archive.
	Digest   string   `json:"digest"`
	Size     int64    `json:"size"`
	Manifest Manifest `json:"manifest"`
	// ManifestJSON is mpack.json in canonical form.
	ManifestJSON string `json:"manifest_json"`
	// Files are sorted by path. A link is listed as a copy of what it leads to.
	Files []File `json:"files"`
	// Older is nil for a pack that has a schema_version.
	Older *Older `json:"older,omitempty"`
}

// ID returns the release's name and version, as NAME/VERSION.
func (p *Pack) ID() string { return p.Manifest.Name + "/" + p.Manifest.Version }

// File is one file of a pack.
type File struct {
	// Path is relative to the directory of the manifest.
	Path       string `json:"path"`
	Digest     string `json:"digest"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	// Offset is where the content starts once the archive is decompressed, and
	// CacheOffset where a Shelf caches it if it is small. Copies share both.
	Offset      int64 `json:"offset,omitempty"`
	CacheOffset int64 `json:"cache_offset,omitempty"`
}

// Contribution is a file of an artifact, and the place that it takes among all definitions.
// Its fields are in the order of their keys, for Ordered.
type Contribution struct {
	ArchiveDigest   string `json:"archive_digest"`
	ArtifactName    string `json:"artifact_name"`
	Digest          string `json:"digest"`
	Executable      bool   `json:"executable"`
	LogicalIdentity string `json:"logical_identity"`
	Scope           string `json:"scope"`
	Size            int64  `json:"size"`
	// Source is the file's path in the pack.
	Source string `json:"source"`
	Target string `json:"target"`
}

// Upload is what one archive held: a pack, or a bundle of them.
type Upload struct {
	Digest string
	Bundle bool
	Packs  []*Pack
}

// Limits bound an upload. The members of a bundle share ExpandedBytes.
type Limits struct {
	CompressedBytes, ExpandedBytes int64
	Entries                        int
}

// DefaultLimits are those of the contract.
var DefaultLimits = Limits{CompressedBytes: 256 << 20, ExpandedBytes: 1 << 30, Entries: 100_000}
