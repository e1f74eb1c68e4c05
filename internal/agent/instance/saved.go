package instance

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// Saved is an instance's record, as a program other than the agent sees it.
type Saved struct{ record record }

// ReadSaved returns the records that can be read, and what is wrong with the others.
func ReadSaved(stateDir string) (all []Saved, err error) {
	dir := filepath.Join(stateDir, recordDirName)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the instances: %w", err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var saved Saved
		if unread := statefile.Load(filepath.Join(dir, entry.Name()), &saved.record); unread == nil {
			all = append(all, saved)
		} else if !errors.Is(unread, fs.ErrNotExist) {
			err = errors.Join(err, unread)
		}
	}
	return all, err
}

// Ref names the instance.
func (s Saved) Ref() render.Ref { return s.record.Instance.Ref }

// alive has only the record's word for a daemon that scripts started.
func (s Saved) alive() bool { return s.record.Running.Scripted != nil || s.record.Running.Alive() }

// Secrets returns the values that its output may hold.
func (s Saved) Secrets() secret.Values { return s.record.Secrets }

// Summary is the part of a record that holds no config, command or environment.
type Summary struct {
	render.Ref
	User        string           `json:"user"`
	Wanted      bool             `json:"wanted"`
	Maintenance bool             `json:"maintenance"`
	Running     bool             `json:"running"`
	PID         int              `json:"pid,omitempty"`
	StartedAt   time.Time        `json:"started_at,omitzero"`
	Stale       bool             `json:"stale"`
	Restarts    int              `json:"restarts"`
	Version     string           `json:"version,omitempty"`
	LowPorts    bool             `json:"low_ports,omitempty"`
	Ports       []render.Port    `json:"ports"`
	Data        []render.DataDir `json:"data"`
}

// Summary describes the instance.
func (s Saved) Summary() Summary {
	r := s.record
	summary := Summary{
		Ref: s.Ref(), User: r.User, Wanted: r.Wanted, Maintenance: r.Instance.Maintenance, Restarts: r.Restarts,
		Version: r.Running.Version, LowPorts: r.Instance.LowPorts, Ports: r.Instance.Ports, Data: r.Instance.Data,
	}
	if s.alive() {
		summary.Running, summary.PID, summary.StartedAt, summary.Stale = true, r.Running.PID, r.Running.At, !r.upToDate()
	}
	return summary
}

// Log returns the end of the process's output, with its Secrets still in it. This is the
// only log from which the agent removes a value before it forgets it.
func (s Saved) Log() (string, error) {
	output, _, err := logfile.Since(s.record.processLog(), 0)
	return output[:len(output)-unfinishedSecret(output, s.record.Secrets)], err
}
