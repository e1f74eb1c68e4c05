package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

// Drift is a file that is no longer as Howdah wrote it.
type Drift struct {
	Service, Component, Host, Path string
	Missing                        bool
	// Unreadable says why there is no Diff.
	Unreadable string
	// Diff is unified, from what Howdah wrote to what is there.
	Diff []string
	// Overwritten means that the plan replaces it.
	Overwritten bool
}

// Drift asks the hosts for their changed files now, and lists the hosts that did not answer.
func (m *Manager) Drift(ctx context.Context, target Target) (drift []Drift, offline []string, err error) {
	current, services, err := m.target(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	newest, err := m.File(ctx, target.Cluster, 0)
	if err != nil {
		return nil, nil, err
	}
	hosts := map[string]bool{}
	for _, service := range services {
		for _, instance := range service.Instances {
			hosts[instance.Host] = true
		}
	}
	m.hosts(ctx, sortedKeys(hosts))
	adopted := unapplied(current, newest)
	files, offline := m.askDrift(ctx, target.Cluster, sortedKeys(hosts))
	for _, file := range files {
		if target.Service != "" && file.Service != target.Service || adopted.Has(editID(file)) {
			continue
		}
		described, err := m.describeDrift(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		drift = append(drift, described)
	}
	return drift, offline, nil
}

func (m *Manager) askDrift(ctx context.Context, cluster string, hosts []string) (files []wire.DriftedFile, silent []string) {
	answers, failures := make([]wire.Result, len(hosts)), make([]error, len(hosts))
	eachHost(hosts, func(index int, host string) {
		answers[index], failures[index] = m.ask(ctx, host, wire.Task{Drift: &wire.Drift{Cluster: cluster}})
	})
	for index, host := range hosts {
		if failures[index] != nil {
			silent = append(silent, host)
		}
		// A host speaks only for itself.
		files = append(files, slices.DeleteFunc(answers[index].Drift, func(file wire.DriftedFile) bool { return file.Host != host })...)
	}
	slices.SortFunc(files, func(a, b wire.DriftedFile) int { return cmp.Compare(editID(a), editID(b)) })
	return files, silent
}

// editID names one edit of one file on one host.
func editID(file wire.DriftedFile) string { return file.String() + " " + file.Path + " " + file.Digest }

func (m *Manager) describeDrift(ctx context.Context, file wire.DriftedFile) (Drift, error) {
	drift := Drift{Service: file.Service, Component: file.Component, Host: file.Host, Path: file.Path, Missing: file.Missing, Unreadable: file.Unreadable}
	if file.Missing || file.Unreadable != "" {
		return drift, nil
	}
	written, err := m.writtenContent(ctx, file)
	if errors.Is(err, db.ErrNotFound) {
		drift.Unreadable = "the server no longer has what was written there"
		return drift, nil
	} else if err != nil {
		return drift, err
	}
	if !utf8.Valid(written) || slices.Contains(file.Content, 0) {
		drift.Unreadable = "it is not text"
		return drift, nil
	}
	hide := touchesSecret(written, file.Content)
	for line := range strings.Lines(udiff.Unified("", "", string(written), strings.ToValidUTF8(string(file.Content), "\uFFFD"))) {
		if len(drift.Diff) == 0 && !strings.HasPrefix(line, "@@") {
			continue
		}
		if hide && line[0] == '+' {
			line = "+(hidden, since the edit touches a secret)"
		}
		drift.Diff = append(drift.Diff, secret.Mask(strings.TrimSuffix(line, "\n")))
	}
	return drift, nil
}

// writtenContent is empty for someone else's file that lies where Howdah has yet to write.
func (m *Manager) writtenContent(ctx context.Context, file wire.DriftedFile) ([]byte, error) {
	if file.Written == "" {
		return nil, nil
	}
	return db.Blob(ctx, m.db, file.Written)
}

// touchesSecret reports whether an edit changes a line with a secret. It may then have put a
// new one there in the clear, or have used a word that happens to be one.
func touchesSecret(written, edited []byte) bool {
	return slices.ContainsFunc(udiff.Lines(string(written), string(edited)), func(edit udiff.Edit) bool {
		return secret.In(string(written[edit.Start:edit.End])) || secret.In(edit.New) || strings.Contains(edit.New, secret.Hidden)
	})
}

// askDriftAside asks afresh, so that an edit made a moment ago is in the plan.
func (p *planner) askDriftAside(ctx context.Context) {
	hosts := map[string]bool{}
	for ref := range p.observed {
		if p.fleetByName[ref.Host].Online {
			hosts[ref.Host] = true
		}
	}
	p.driftAnswers = sync.OnceValues(func() ([]wire.DriftedFile, []string) { return p.askDrift(ctx, p.file.Name, sortedKeys(hosts)) })
	go p.driftAnswers()
}

// findDrift asks now, unless the hosts were asked while the file was laid out.
func (p *planner) findDrift(ctx context.Context) {
	if p.driftAnswers == nil {
		p.askDriftAside(ctx)
	}
	files, silent := p.driftAnswers()
	for _, host := range silent {
		p.warn("%s did not say whether its files were edited; none that was will be overwritten", host)
	}
	if p.adopted = unapplied(p.current, p.saved); len(p.adopted) > 0 {
		p.adopted = p.adopted.Surviving(history.Changed(p.saved.Settings(), history.SettingsOf(p.file.Cluster, p.secrets)))
	}
	p.drift = map[render.Ref][]wire.DriftedFile{}
	for _, file := range files {
		p.drift[file.Ref] = append(p.drift[file.Ref], file)
	}
}

// weighForeignFiles deals with those that the hosts found in the way of new files.
func (p *planner) weighForeignFiles(ctx context.Context) error {
	for _, w := range p.work {
		foreign := slices.DeleteFunc(w.finding.Drift, func(found wire.DriftedFile) bool {
			return slices.ContainsFunc(p.drift[w.ref], func(known wire.DriftedFile) bool { return known.Path == found.Path })
		})
		if err := p.weighDrift(ctx, w, foreign); err != nil {
			return err
		}
	}
	return nil
}

// weighDrift decides what becomes of an instance's edited files, and puts that in its work.
// Drift that nobody has decided about is left alone, and blocks only work on that instance.
func (p *planner) weighDrift(ctx context.Context, w *work, files []wire.DriftedFile) error {
	if len(files) == 0 {
		return nil
	}
	chosen := slices.ContainsFunc(p.overwrite, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), w.ref.Host) // a bad pattern matches nothing
		return matched
	})
	var undecided []string
	var shown []Drift
	for _, file := range files {
		if p.adopted.Has(editID(file)) || w.wants(file) {
			continue
		}
		if !chosen && !file.Missing {
			undecided = append(undecided, file.Path)
		}
		described, err := p.describeDrift(ctx, file)
		if err != nil {
			return err
		}
		shown = append(shown, described)
	}
	for _, drift := range shown {
		drift.Overwritten = len(undecided) == 0
		p.plan.Drift = append(p.plan.Drift, drift)
	}
	if len(undecided) == 0 {
		w.overwriteFiles(files)
	} else if w.action != nothing && w.action != Await {
		giveUp := "--overwrite-drift=" + w.ref.Host
		if p.plan.Kind != kindApply {
			giveUp = fmt.Sprintf("`howdah apply %s %s`", w.ref.Cluster, giveUp)
		}
		p.plan.Problems = append(p.plan.Problems, Problem{
			Host:    w.ref.Host,
			Message: fmt.Sprintf("the plan would %s %s, whose %s was edited on the host", w.action, keyOf(w.ref), strings.Join(undecided, " and ")),
			Hint:    fmt.Sprintf("Keep the edit with `howdah config adopt %s`, or give it up with %s.", w.ref, giveUp),
		})
	}
	return nil
}

// wants reports whether an edit has made a file just what the plan would write.
func (w *work) wants(edited wire.DriftedFile) bool {
	return w.want != nil && !edited.Missing && edited.Unreadable == "" && slices.ContainsFunc(w.want.Files, func(file render.File) bool {
		return file.Path == edited.Path && file.Digest == digest.Of(edited.Content)
	})
}

// overwriteFiles also activates them again, since the operator may have had the process read the edit.
func (w *work) overwriteFiles(edited []wire.DriftedFile) {
	if w.overwrite == nil {
		w.overwrite = map[string]string{}
	}
	for _, file := range edited {
		w.overwrite[file.Path] = file.Digest
	}
	if w.want == nil {
		return
	}
	w.configure = true
	if w.action == nothing || w.action == Await {
		w.action = Update
	}
	for _, file := range w.want.Files {
		if _, drifted := w.overwrite[file.Path]; !drifted || !w.start || !w.status.Running() {
			continue
		}
		if file.Activation == render.ActivateByRestart {
			w.action = Restart
		} else if file.Activation == render.ActivateByReload && w.action == Update {
			w.action = Reload
		}
	}
}
