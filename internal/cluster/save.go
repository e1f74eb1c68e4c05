package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
)

const longestNote = 2000

// Saving is what an editor says about a change.
type Saving struct {
	// Base is the version that the editor started from.
	Base int64
	Note string
}

// Saved is the outcome of a save. Nothing has been applied.
type Saved struct {
	Version history.Version
	// Unchanged means that there was nothing to save, and Version is the newest.
	Unchanged bool
	Warnings  []string
}

// revision is a version in the making.
type revision struct {
	history.Version
	// secrets holds new values by name.
	secrets map[string]string
	// without names a secret to drop.
	without string
}

// SaveFile saves a whole cluster file. Mistakes in it come back as yamlfile.Problems.
func (m *Manager) SaveFile(ctx context.Context, user, cluster string, saving Saving, file []byte, secrets map[string]string) (Saved, error) {
	proposed := revision{Version: history.Version{Author: user, Note: saving.Note, Origin: history.FromEdit}, secrets: secrets}
	return m.revise(ctx, cluster, &proposed, func(newest history.Version) error {
		proposed.Source = file
		return m.requireBase(ctx, cluster, saving.Base, newest, func(history.Setting) bool { return true })
	})
}

// revise is the one way to save a version outside a plan. Prepare sees the newest version,
// and completes the proposed one. What does not lay out is not saved.
func (m *Manager) revise(ctx context.Context, cluster string, proposed *revision, prepare func(newest history.Version) error) (Saved, error) {
	if err := checkText(proposed.Note); err != nil {
		return Saved{}, err
	}
	// Editors of different services would otherwise race for the next number, and one would lose for nothing.
	defer m.saving.lock(cluster)()
	newest, err := m.File(ctx, cluster, 0)
	if err != nil {
		return Saved{}, err
	}
	proposed.Source = newest.Source
	if err := prepare(newest); err != nil {
		return Saved{}, err
	}
	file, err := parseFor(cluster, proposed.Source)
	if err != nil {
		return Saved{}, err
	}
	if err := permitFile(ctx, file, newest); err != nil {
		return Saved{}, err
	}
	s, err := m.newScene(ctx, file, newest, false)
	if err != nil {
		return Saved{}, err
	}
	if err := s.takeSupplied(ctx, proposed.secrets); err != nil {
		return Saved{}, err
	}
	delete(s.secrets, proposed.without)
	if err := s.layOut(ctx); err != nil {
		return Saved{}, err
	}
	if err := s.permitImports(ctx); err != nil {
		return Saved{}, err
	}
	if s.secrets[proposed.without] != "" {
		return Saved{}, refuse(ErrConflict, "a service uses the secret %s by default; `howdah secret set` gives it a new value", proposed.without)
	}
	next, _, _ := s.nextVersion(proposed.Version)
	if len(next.Changed) == 0 && len(proposed.Adopted) == 0 && bytes.Equal(next.Source, newest.Source) {
		return Saved{Version: newest, Unchanged: true}, nil
	}
	return Saved{Version: next, Warnings: append(s.warnings, s.layout.Warnings...)}, s.commit(ctx, next)
}

// nextVersion completes a version of the scene's file, and returns the settings before and after it.
func (s *scene) nextVersion(next history.Version) (_ history.Version, before, after history.Settings) {
	before, after = s.saved.Settings(), history.SettingsOf(s.file.Cluster, s.secrets)
	next.Number, next.Time, next.Secrets, next.Changed = s.saved.Number+1, time.Now(), s.secrets, history.Changed(before, after)
	next.Adopted = slices.Concat(unapplied(s.current, s.saved).Surviving(next.Changed), next.Adopted)
	return next, before, after
}

func (s *scene) commit(ctx context.Context, next history.Version) error {
	var services []string
	for _, setting := range next.Changed {
		if setting.Service != "" {
			services = appendNew(services, setting.Service)
		}
	}
	if err := s.store.CheckFree(ctx, s.layout.Choices.Stack, services...); err != nil {
		return err
	}
	err := s.db.InTx(ctx, func(tx db.Querier) error {
		if err := history.Add(ctx, tx, s.file.Name, next); err != nil {
			return err
		}
		return s.storeFresh(ctx, tx, time.Time{})
	})
	if errors.Is(err, history.ErrTaken) {
		return refuse(ErrEditConflict, "nothing was saved: someone else has just saved version %d of %s", next.Number, s.file.Name)
	}
	return err
}

// requireBase refuses an edit if a setting that it covers has changed since its editor began.
func (m *Manager) requireBase(ctx context.Context, cluster string, base int64, newest history.Version, covers func(history.Setting) bool) error {
	if base < 1 || base > newest.Number {
		return refuse(ErrInvalid, "an edit must name the version that it started from, and %s has 1 to %d", cluster, newest.Number)
	}
	for version, err := range history.Before(ctx, m.db, cluster, newest.Number+1) {
		if err != nil || version.Number <= base {
			return err
		}
		changed := slices.IndexFunc(version.Changed, covers)
		// A version that changed only comments is in the way of whoever would replace those.
		if changed < 0 && !covers(history.Setting{}) {
			continue
		}
		what := "the file"
		if changed >= 0 {
			what = version.Changed[changed].String()
		}
		if version.Note != "" {
			what += fmt.Sprintf(" (%q)", version.Note)
		}
		return refuse(ErrEditConflict, "nothing was saved: you started from version %d, and %s has since changed %s in version %d",
			base, version.Author, what, version.Number)
	}
	return nil
}

// checkText keeps notes and places fit for a line of a terminal.
func checkText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			return refuse(ErrInvalid, "a note or a file's place must be text without control characters")
		}
		if len(text) > longestNote {
			return refuse(ErrInvalid, "a note or a file's place can have at most %d bytes", longestNote)
		}
	}
	return nil
}
