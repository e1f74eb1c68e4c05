package doctor

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"time"

	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/agent/instance"
	"howdah.dev/howdah/internal/version"
)

const (
	bundleRoot   = "howdah-support"
	journalLines = "5000"
	// collectTimeout bounds each source, since a bundle is wanted most when something hangs.
	collectTimeout = 30 * time.Second
)

// bundle is an allow-list: it copies no file and no directory, and holds only what is added by name.
type bundle struct {
	members []member
	omitted []string
}

// member holds a log as a string, and anything else as data for JSON.
type member struct {
	name    string
	content any
}

// add takes the outcome of a look at something, and notes a failure in its place.
func (b *bundle) add(name string, content any, err error) {
	if err != nil {
		b.omitted = append(b.omitted, fmt.Sprintf("%s: %v", name, err))
	} else {
		b.members = append(b.members, member{name, content})
	}
}

// WriteBundle writes a support bundle as a tar.gz, and says what it had to leave out.
func (h *Host) WriteBundle(ctx context.Context, report Report, to io.Writer) (omitted []string, err error) {
	b := &bundle{}
	b.add("findings.json", report, nil)
	b.add("versions.json", h.versions(), nil)
	h.collectAgent(ctx, b)
	if _, err := os.Stat(h.options.ServerDataDir); err == nil {
		log, err := journal(ctx, "howdah-server")
		b.add("server/journal.log", log, err)
	}
	if h.options.API != nil {
		collectAPI(ctx, h.options.API, b)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	// A secret that was set meanwhile may be in the logs already.
	values := h.credentials()
	later := *h
	later.state, _ = agent.ReadState(h.options.DataDir)
	scrub := newScrubber(append(values, later.credentials()...))
	if len(b.omitted) > 0 {
		b.add("omitted.txt", strings.Join(b.omitted, "\n")+"\n", nil)
	}
	return b.omitted, b.write(to, scrub)
}

func (h *Host) versions() map[string]any {
	hostName, _ := os.Hostname()
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return map[string]any{
		"howdah": version.String(), "go": runtime.Version(), "arch": runtime.GOARCH,
		"os": readSettings("/etc/os-release").env["PRETTY_NAME"], "kernel": strings.TrimSpace(string(kernel)),
		"java": facts.FindJava(h.options.JavaHome), "host": hostName, "time": time.Now().UTC(),
	}
}

func (h *Host) collectAgent(ctx context.Context, b *bundle) {
	if _, err := os.Stat(h.options.DataDir); errors.Is(err, os.ErrNotExist) {
		return
	}
	summaries := []instance.Summary{}
	for _, saved := range h.state.Instances {
		summaries = append(summaries, saved.Summary())
	}
	b.add("agent/facts.json", h.state.Facts, nil)
	b.add("agent/instances.json", summaries, nil)
	// A record that cannot be read has secrets that could not be recognised.
	if h.unread != nil {
		b.add("agent/journal.log and agent/logs", nil, h.unread)
		return
	}
	log, err := journal(ctx, "howdah-agent")
	b.add("agent/journal.log", log, err)
	for _, saved := range h.state.Instances {
		ref := saved.Ref()
		log, err := saved.Log()
		b.add(path.Join("agent/logs", url.PathEscape(ref.Cluster), url.PathEscape(ref.Service), url.PathEscape(ref.Component)+".log"), log, err)
	}
}

func journal(ctx context.Context, unit string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "journalctl", "--quiet", "--no-pager", "--output", "short-iso", "--lines", journalLines, "--unit", unit).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("journalctl failed: %s", bytes.TrimSpace(exit.Stderr))
	}
	return string(output), err
}

func (b *bundle) write(to io.Writer, scrub scrubber) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, m := range b.members {
		content, err := m.encode(scrub)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: path.Join(bundleRoot, m.name), Mode: 0o600, Size: int64(len(content)), ModTime: time.Now().Truncate(time.Second)})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return fmt.Errorf("cannot add %s: %w", m.name, err)
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func (m member) encode(scrub scrubber) ([]byte, error) {
	if text, isLog := m.content.(string); isLog {
		return []byte(scrub.text(text)), nil
	}
	plain, err := json.Marshal(m.content)
	if err != nil {
		return nil, err
	}
	var data any
	if err := json.Unmarshal(plain, &data); err != nil {
		return nil, err
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(scrub.data(data))
	return content.Bytes(), err
}
