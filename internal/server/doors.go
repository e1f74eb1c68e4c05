package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/lease"
	"howdah.dev/howdah/internal/version"
)

const shutdownTime = 5 * time.Second

// doors are a server's two listeners.
type doors struct {
	users, agents net.Listener
	info          Info
}

func openDoors(config Config, ca *auth.CA) (*doors, error) {
	agents, err := net.Listen("tcp", config.AgentListen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for agents: %w", err)
	}
	users, scheme, err := listenForUsers(config, ca)
	if err != nil {
		return nil, errors.Join(err, agents.Close())
	}
	d := &doors{users: users, agents: agents, info: Info{URL: scheme + "://" + users.Addr().String(), AgentAddress: agents.Addr().String()}}
	if scheme == "https" && config.TLSCert == "" {
		d.info.CAFile = filepath.Join(config.DataDir, "ca.pem")
		if err := renameio.WriteFile(d.info.CAFile, ca.PEM(), 0o644); err != nil {
			d.close()
			return nil, fmt.Errorf("cannot write the CA's certificate: %w", err)
		}
	}
	return d, nil
}

// close is for a server that ends early. Serving closes them too.
func (d *doors) close() { _, _ = d.users.Close(), d.agents.Close() }

// serveUsers answers until ctx ends.
func (d *doors) serveUsers(ctx context.Context, handler http.Handler, log *slog.Logger) error {
	group, ctx := errgroup.WithContext(ctx)
	web := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    largestHeader,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	group.Go(func() error {
		if err := web.Serve(d.users); !errors.Is(err, http.ErrServerClosed) {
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

// describe returns this server as others see it.
func describe(config Config, d *doors) lease.Server {
	hostname, _ := os.Hostname()           // without one, the directory alone names it
	dir, _ := filepath.Abs(config.DataDir) // it has been locked, so it can be found
	address := advertised(config.Advertise, hostname, d.agents.Addr())
	url := d.info.URL
	if users := d.users.Addr(); users.(*net.TCPAddr).IP.IsUnspecified() {
		host, _, _ := net.SplitHostPort(address)
		url = "https://" + advertised(host, hostname, users)
	}
	return lease.Server{
		ID: digest.Of([]byte(hostname + "\x00" + dir))[:12], Host: hostname, DataDir: dir,
		URL: url, Address: address, Version: version.String(), StartedAt: time.Now().UTC(),
	}
}
