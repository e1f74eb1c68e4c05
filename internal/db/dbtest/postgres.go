package dbtest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	// immediateShutdown makes PostgreSQL end its children and exit without a checkpoint.
	immediateShutdown = syscall.SIGQUIT
)

// postgres is a throwaway server that listens only on a socket in its own directory.
type postgres struct {
	dir       string
	programs  string
	account   *syscall.Credential // nil to run as the current user
	process   *os.Process
	exited    chan struct{}
	output    bytes.Buffer // read only after exited is closed
	admin     *sql.DB
	databases atomic.Int64
}

func startPostgres() (*postgres, error) {
	programs, err := Programs()
	if err != nil {
		return nil, err
	}
	// Not TMPDIR: a socket's path holds about 100 bytes, and the user "nobody" has to reach it.
	dir, err := os.MkdirTemp("/tmp", "howdah-pg-")
	if err != nil {
		return nil, fmt.Errorf("cannot start PostgreSQL: %w", err)
	}
	p := &postgres{dir: dir, programs: programs}
	if err := p.start(programs); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start PostgreSQL from %s: %w", programs, err), p.stop())
	}
	return p, nil
}

// Programs returns a directory that holds both initdb and postgres.
func Programs() (string, error) {
	packaged, err := filepath.Glob("/usr/lib/postgresql/*/bin")
	if err != nil {
		return "", err
	}
	slices.Reverse(packaged) // newest first
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), packaged...) {
		_, initdbErr := exec.LookPath(filepath.Join(dir, "initdb"))
		_, postgresErr := exec.LookPath(filepath.Join(dir, "postgres"))
		if filepath.IsAbs(dir) && initdbErr == nil && postgresErr == nil {
			return dir, nil
		}
	}
	return "", errors.New("cannot find PostgreSQL's initdb and postgres on PATH or under /usr/lib/postgresql: run `scripts/need.sh postgresql`")
}

func (p *postgres) start(programs string) error {
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		if err := p.handToNobody(); err != nil {
			return err
		}
	}
	initdb := p.command(filepath.Join(programs, "initdb"),
		"--username=howdah", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	var err error
	if p.admin, err = sql.Open("pgx", p.location("postgres")); err != nil {
		return err
	}
	return p.up()
}

func (p *postgres) up() error {
	p.exited = make(chan struct{})
	err := p.launch(p.command(filepath.Join(p.programs, "postgres"), "-k", p.dir,
		"--listen_addresses=", "--fsync=off", "--full_page_writes=off", "--shared_buffers=32MB",
		"--max_connections=200", "--dynamic_shared_memory_type=mmap"))
	if err != nil {
		return err
	}
	return p.awaitReady()
}

func (p *postgres) down() {
	if p.process != nil {
		_ = p.process.Signal(immediateShutdown) // fails only if it has already exited
		<-p.exited
	}
}

func (p *postgres) handToNobody() error {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 32)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	p.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(p.dir, int(uid), int(gid))
}

func (p *postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PGDATA=" + filepath.Join(p.dir, "data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account}
	return cmd
}

// launch starts the server so that it dies with this process, however that ends.
func (p *postgres) launch(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = immediateShutdown
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// The kernel sends Pdeathsig when the starting thread ends, so keep that thread. It must not
		// end afterwards either, as it may have started other tests' processes.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		p.process = cmd.Process
		started <- err
		if err == nil {
			_ = cmd.Wait() // an early exit is reported with the server's output
		}
	}()
	return <-started
}

func (p *postgres) awaitReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		err := p.admin.PingContext(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it exited:\n%s", &p.output)
		case <-ctx.Done():
			return fmt.Errorf("it did not answer within %s: %w", startTimeout, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stop undoes as much as start got done.
func (p *postgres) stop() error {
	var closeErr error
	if p.admin != nil {
		closeErr = p.admin.Close()
	}
	p.down()
	return errors.Join(closeErr, os.RemoveAll(p.dir))
}

// location spells out the port and the TLS mode so that PGPORT and PGSSLMODE have no say.
func (p *postgres) location(database string) string {
	options := url.Values{"host": {p.dir}, "port": {"5432"}, "sslmode": {"disable"}}
	return "postgres://howdah@/" + database + "?" + options.Encode()
}

// createDatabase returns the location of an empty database that lasts until the test ends.
func (p *postgres) createDatabase(t *testing.T) string {
	t.Helper()
	name := fmt.Sprintf("test%d", p.databases.Add(1))
	if _, err := p.admin.ExecContext(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatalf("cannot create a PostgreSQL database: %v", err)
	}
	t.Cleanup(func() {
		if _, err := p.admin.ExecContext(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("cannot drop a PostgreSQL database: %v", err)
		}
	})
	return p.location(name)
}
