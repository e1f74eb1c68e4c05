// Package server puts the domains together and runs them behind their two listeners.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/ambari"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/backup"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/console"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/httpapi"
	"howdah.dev/howdah/internal/lease"
	"howdah.dev/howdah/internal/local/mirror"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/secret/vault"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/zookeeper"
)

// ErrDatabaseURL means that a database was named in a form that the server does not know.
var ErrDatabaseURL = errors.New("the database must be a postgres:// URL; leave it out to use SQLite in the data directory")

// Config describes a server.
type Config struct {
	DataDir string
	// Listen is the address of the API, and AgentListen the one that agents dial.
	Listen, AgentListen string
	// Advertise is the host, with or without a port, at which other servers reach AgentListen.
	Advertise string
	// Database is a postgres:// URL. Without it, SQLite in DataDir is used.
	Database string
	// TLSCert and TLSKey are PEM files for the API. Without them, the server's own CA signs one.
	TLSCert, TLSKey string
	// TLSNames are more names for that certificate.
	TLSNames []string
	// AdminPassword is used only to create the first user.
	AdminPassword string
	// SecretsKeyFile holds the key that encrypts secrets. It is secrets.key in DataDir unless given.
	SecretsKeyFile string
	// Packs is the source tree of the built-in packs.
	Packs fs.FS
	// PackLimits bound an upload. Those that are zero take their default.
	PackLimits mpack.Limits
	// TrustedKeyFiles hold minisign public keys. If there are any, one of them must have signed each pack.
	TrustedKeyFiles []string
	// DeferHooks leaves the hooks that wait for a start of the server to a later one.
	DeferHooks bool
	Retention  Retention
	Access     AccessConfig
	Log        *slog.Logger
	// Ready is called once both addresses are open.
	Ready func(Info)
}

func (c Config) secretsKeyFile() string {
	return cmp.Or(c.SecretsKeyFile, filepath.Join(c.DataDir, "secrets.key"))
}

// Info tells how to reach a server that has started.
type Info struct {
	URL, AgentAddress string
	// CAFile is set if clients need it to trust the API.
	CAFile string
	// GeneratedPassword is set once: when the first user was created without a password.
	GeneratedPassword string
}

// Run serves until ctx ends. Unfinished operations carry on at the next Run.
func Run(ctx context.Context, config Config) (err error) {
	unlock, err := lockDataDir(config.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if db.IsPostgres(config.Database) {
		return runAmongOthers(ctx, config)
	}
	return run(ctx, config)
}

func lockDataDir(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another server is using %s", dir)
	}
	return lock.Close, nil
}

// run is the only server of an SQLite database.
func run(ctx context.Context, config Config) (err error) {
	database, err := openDatabase(ctx, config.DataDir, config.Database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	domains, err := assemble(ctx, database, config, sharing{mirror: mirror.None})
	if err != nil {
		return err
	}
	if err := domains.Store.Start(ctx, config.Packs); ctx.Err() != nil {
		return nil // asked to stop, perhaps during a long hook
	} else if err != nil {
		return err
	}
	return serve(ctx, domains, config)
}

func openDatabase(ctx context.Context, dataDir, url string) (*db.DB, error) {
	if url == "" {
		if err := refuseMoved(dataDir); err != nil {
			return nil, err
		}
		return db.Open(ctx, filepath.Join(dataDir, sqliteFile))
	}
	if !db.IsPostgres(url) {
		return nil, ErrDatabaseURL
	}
	return db.Open(ctx, url)
}

// sharing is what the domains need where servers share a database. See store.Config.
type sharing struct {
	serverID string
	mirror   mirror.Mirror
	confirm  func() error
}

func assemble(ctx context.Context, database *db.DB, config Config, shared sharing) (d httpapi.Domains, err error) {
	d = httpapi.Domains{DB: database, Log: config.Log, Operations: operation.New(database, config.Log)}
	if d.Auth, err = auth.New(ctx, database); err != nil {
		return d, err
	}
	if err := guard(&d, config.Access); err != nil {
		return d, err
	}
	d.Backup = backup.Source{DB: database, DataDir: config.DataDir, SecretsKeyFile: config.secretsKeyFile()}
	glances := &cluster.Glances{}
	if d.Store, err = openStore(ctx, database, d.Operations, glances, config, shared); err != nil {
		return d, err
	}
	cache, err := software.NewCache(filepath.Join(config.DataDir, "software"))
	if err != nil {
		return d, err
	}
	cache.MirrorTo(shared.mirror)
	d.Software = cache
	if d.Fleet, err = fleet.New(ctx, database, d.Auth, cache, config.Log); err != nil {
		return d, err
	}
	secrets, err := vault.Open(ctx, database, config.secretsKeyFile())
	if err != nil {
		return d, err
	}
	d.Blueprints = blueprint.Registry{DB: database, Vault: secrets}
	d.Clusters = cluster.New(cluster.Config{
		DB: database, Store: d.Store, Fleet: d.Fleet, Software: cache, Operations: d.Operations,
		Vault: secrets, Glances: glances, Claimers: discovery.Claimers{"znode": zookeeper.Znodes},
	})
	return d, nil
}

func serve(ctx context.Context, domains httpapi.Domains, config Config) error {
	doors, err := openDoors(config, domains.Auth.CA())
	if err != nil {
		return err
	}
	defer doors.close()
	self := describe(config, doors)
	domains.Servers = func(context.Context) ([]lease.Server, error) {
		self := self
		self.Online, self.Coordinator, self.SeenAt = true, true, time.Now().UTC()
		return []lease.Server{self}, nil
	}
	// Last, so that no failure to start can swallow a password that is shown only once.
	info := doors.info
	if info.GeneratedPassword, err = domains.Auth.EnsureAdmin(ctx, config.AdminPassword); err != nil {
		return err
	}
	config.Ready(info)

	group, ctx := errgroup.WithContext(ctx)
	work(ctx, group, domains, doors.agents, config)
	group.Go(func() error { return doors.serveUsers(ctx, config.Access.surround(routes(domains, info)), config.Log) })
	return group.Wait()
}

// work starts all that runs in the background. Of several servers, only the coordinator does.
func work(ctx context.Context, group *errgroup.Group, domains httpapi.Domains, agents net.Listener, config Config) {
	group.Go(func() error { return domains.Fleet.Serve(ctx, agents) })
	group.Go(func() error { return domains.Operations.Run(ctx) })
	group.Go(func() error { domains.Clusters.WatchRacks(ctx); return nil })
	group.Go(func() error { releaseMemory(ctx); return nil })
	group.Go(func() error { keepPruning(ctx, domains, config.Retention); return nil })
}

// routes joins Howdah's own API, Ambari's, and the console, which is a client of both.
func routes(domains httpapi.Domains, info Info) http.Handler {
	own, api, mux := httpapi.New(domains), http.NewServeMux(), http.NewServeMux()
	api.Handle("/", own)
	api.Handle("/api/v1/", ambari.New(ambari.Domains{API: own, DB: domains.DB, Store: domains.Store, Auth: domains.Auth, Gate: domains.Gate, Log: domains.Log}))
	watched := domains.Gate.Watch(api)
	for _, path := range []string{"/api/", "/healthz", "/metrics"} {
		mux.Handle(path, watched)
	}
	mux.Handle("/", console.New(console.Config{API: watched, AgentAddress: info.AgentAddress, Log: domains.Log}))
	return mux
}

// ResetPassword sets a user's password and enables the user, for someone who can read the database.
func ResetPassword(ctx context.Context, dataDir, databaseURL, user, password string) (err error) {
	if _, err := os.Stat(filepath.Join(dataDir, sqliteFile)); err != nil && databaseURL == "" {
		return fmt.Errorf("cannot find a server's database: %w", err)
	}
	database, err := openDatabase(ctx, dataDir, databaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	return resetPassword(ctx, database, user, password)
}
