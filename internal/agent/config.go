package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"unicode"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/capability"
)

// Config is how an agent is started. Servers and DataDir are required.
type Config struct {
	// Servers are agent addresses, as host:port. They are tried in turn.
	Servers []string
	// Token is needed until the host has joined.
	Token string
	// DataDir holds the agent's state, and the software, files and logs of its instances.
	DataDir string
	// Name defaults to the name already joined under, or else the host name in lower case.
	Name string
	// Address is the name or IP by which other hosts reach this one. It is found when empty.
	Address string
	// ExternalAddress is the name or IP by which clients outside the cluster's network reach this host, if they can.
	ExternalAddress string
	// MemoryMB is the memory to offer. Zero offers all of the machine's.
	MemoryMB int
	// JavaHome is the Java runtime to prefer.
	JavaHome string
	// ServiceUser replaces every instance's own user, when the agent is root.
	ServiceUser string
	// Version is told to the server.
	Version      string
	Capabilities capability.Set
	// Log defaults to slog.Default.
	Log *slog.Logger

	// milestone lets tests end the agent at a chosen step.
	milestone func(step string)
}

// CheckReachable reports whether a user can traverse every directory down to dir.
// The error names the one that blocks. Neither the user nor dir has to exist yet.
func CheckReachable(dir, user string) error {
	owner, err := account.Expect(user)
	if err != nil {
		return err
	}
	return owner.CheckReachable(dir)
}

// complete checks the configuration and fills in its defaults.
func (c *Config) complete() error {
	if c.Log == nil {
		c.Log = slog.Default()
	}
	if len(c.Servers) == 0 {
		return errors.New("cannot start the agent without a server: give its agent address with --server HOST:PORT")
	}
	for _, server := range c.Servers {
		if _, port, err := net.SplitHostPort(server); err != nil || port == "" || strings.Contains(server, "/") {
			return fmt.Errorf("cannot use %q as a server address: write it as HOST:PORT", server)
		}
	}
	if c.MemoryMB != 0 && c.MemoryMB < facts.MemoryStepMB {
		return fmt.Errorf("cannot offer %d MiB of memory: the least is %d", c.MemoryMB, facts.MemoryStepMB)
	}
	if c.JavaHome != "" {
		if _, err := facts.ReadJava(c.JavaHome); err != nil {
			return err
		}
	}
	if c.DataDir == "" {
		return errors.New("cannot start the agent without a data directory")
	}
	dir, err := filepath.Abs(c.DataDir)
	if err != nil {
		return fmt.Errorf("cannot find the data directory %s: %w", c.DataDir, err)
	}
	for _, r := range dir {
		if strings.ContainsRune(":,$*", r) || unicode.IsControl(r) {
			return fmt.Errorf("cannot use %q as the data directory: %q would break class paths and lists of directories", dir, r)
		}
	}
	c.DataDir = dir
	return nil
}
