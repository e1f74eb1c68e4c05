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
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/ambari"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/console"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/httpapi"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/secret/vault"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/zookeeper"
)

const shutdownTime = 5 * time.Second

// ErrDatabaseURL means that a database was named in a form that the server does not know.
var ErrDatabaseURL = errors.New("the database must be a postgres:// URL; leave it out to use SQLite in the data directory")

// Config describes a server.
type Config struct {
	DataDir string
	// Listen is the address of the API, and AgentListen the one that agents dial.
	Listen, AgentListen string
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
	Log        *slog.Logger
	// Ready is called once both addresses are open.
	Ready func(Info)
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
	if err := os.MkdirAll(config.DataDir, 0o700); err != nil {
		return fmt.Errorf("cannot create the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(config.DataDir, "server.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the data directory: %w", err)
	} else if !locked {
		return fmt.Errorf("another server is using %s", config.DataDir)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	if !db.IsPostgres(config.Database) {
		return run(ctx, config)
	}
	claim, err := db.NewClaim(ctx, config.Database)
	if err != nil {
		return err
	}
	defer claim.Release()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return claim.Hold(ctx) })
	group.Go(func() error { return run(ctx, config) })
	return group.Wait()
}

// run needs the data directory and the database to itself.
func run(ctx context.Context, config Config) (err error) {
	database, err := openDatabase(ctx, config.DataDir, config.Database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	domains, err := assemble(ctx, database, config)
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
		return db.Open(ctx, filepath.Join(dataDir, "howdah.db"))
	}
	if !db.IsPostgres(url) {
		return nil, ErrDatabaseURL
	}
	return db.Open(ctx, url)
}

func assemble(ctx context.Context, database *db.DB, config Config) (d httpapi.Domains, err error) {
	d = httpapi.Domains{DB: database, Log: config.Log, Operations: operation.New(database, config.Log)}
	if d.Auth, err = auth.New(ctx, database); err != nil {
		return d, err
	}
	glances := &cluster.Glances{}
	if d.Store, err = openStore(ctx, database, d.Operations, glances, config); err != nil {
		return d, err
	}
	cache, err := software.NewCache(filepath.Join(config.DataDir, "software"))
	if err != nil {
		return d, err
	}
	if d.Fleet, err = fleet.New(ctx, database, d.Auth, cache, config.Log); err != nil {
		return d, err
	}
	secrets, err := vault.Open(ctx, database, cmp.Or(config.SecretsKeyFile, filepath.Join(config.DataDir, "secrets.key")))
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
	agents, err := net.Listen("tcp", config.AgentListen)
	if err != nil {
		return fmt.Errorf("cannot listen for agents: %w", err)
	}
	defer func() { _ = agents.Close() }() // Serve has closed it, unless we return early
	users, scheme, err := listenForUsers(config, domains.Auth.CA())
	if err != nil {
		return err
	}
	defer func() { _ = users.Close() }() // likewise

	info := Info{URL: scheme + "://" + users.Addr().String(), AgentAddress: agents.Addr().String()}
	if scheme == "https" && config.TLSCert == "" {
		info.CAFile = filepath.Join(config.DataDir, "ca.pem")
		if err := renameio.WriteFile(info.CAFile, domains.Auth.CA().PEM(), 0o644); err != nil {
			return fmt.Errorf("cannot write the CA's certificate: %w", err)
		}
	}
	// Last, so that no failure to start can swallow a password that is shown only once.
	if info.GeneratedPassword, err = domains.Auth.EnsureAdmin(ctx, config.AdminPassword); err != nil {
		return err
	}
	config.Ready(info)

	group, ctx := errgroup.WithContext(ctx)
	web := &http.Server{
		Handler:           routes(domains, info),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	group.Go(func() error { return domains.Fleet.Serve(ctx, agents) })
	group.Go(func() error { return domains.Operations.Run(ctx) })
	group.Go(func() error { domains.Clusters.WatchRacks(ctx); return nil })
	group.Go(func() error {
		if err := web.Serve(users); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
		defer cancel()
		if web.Shutdown(grace) != nil {
			return web.Close()
		}
		return nil
	})
	return group.Wait()
}

// routes joins Howdah's own API, Ambari's, and the console, which is a client of both.
func routes(domains httpapi.Domains, info Info) http.Handler {
	own, api, mux := httpapi.New(domains), http.NewServeMux(), http.NewServeMux()
	api.Handle("/", own)
	api.Handle("/api/v1/", ambari.New(ambari.Domains{API: own, DB: domains.DB, Store: domains.Store, Auth: domains.Auth, Log: domains.Log}))
	for _, path := range []string{"/api/", "/healthz", "/metrics"} {
		mux.Handle(path, api)
	}
	mux.Handle("/", console.New(console.Config{API: api, AgentAddress: info.AgentAddress, Log: domains.Log}))
	return mux
}

// ResetPassword sets the first user's password, for someone who can read the database.
func ResetPassword(ctx context.Context, dataDir, databaseURL, password string) (err error) {
	if _, err := os.Stat(filepath.Join(dataDir, "howdah.db")); err != nil && databaseURL == "" {
		return fmt.Errorf("cannot find a server's database: %w", err)
	}
	database, err := openDatabase(ctx, dataDir, databaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	access, err := auth.New(ctx, database)
	if err != nil {
		return err
	}
	return access.SetPassword(ctx, auth.Admin, password)
}
