package cluster

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// differ compares each pair of files once, however many hosts have it.
type differ struct {
	// present holds the files that the plan replaces, by digest.
	present map[string][]byte
	known   map[[2]string][]string
}

func (p *planner) newDiffer(ctx context.Context) (differ, error) {
	var replaced []string
	for _, w := range p.work {
		for i := 0; w.have != nil && w.want != nil && i < len(w.have.Files); i++ {
			if !slices.Contains(w.want.Files, w.have.Files[i]) {
				replaced = append(replaced, w.have.Files[i].Digest)
			}
		}
	}
	present, err := db.Blobs(ctx, p.db, replaced)
	return differ{present: present, known: map[[2]string][]string{}}, err
}

func (d differ) instances(w *work) (diffs []Diff, err error) {
	if before, after := processOf(w.have), processOf(w.want); !reflect.DeepEqual(before, after) {
		if lines := changedLines(before.String(), after.String()); len(lines) > 0 {
			diffs = append(diffs, Diff{Name: "(process)", Lines: lines})
		}
	}
	pairs := map[string][2]string{}
	for _, file := range w.have.Files {
		if !slices.Contains(w.want.Files, file) {
			pairs[file.Path] = [2]string{file.Digest, ""}
		}
	}
	for _, file := range w.want.Files {
		if !slices.Contains(w.have.Files, file) {
			pairs[file.Path] = [2]string{pairs[file.Path][0], file.Digest}
		}
	}
	for _, name := range sortedKeys(pairs) {
		pair := pairs[name]
		if pair[0] == pair[1] {
			continue
		}
		if _, done := d.known[pair]; !done {
			before, found := d.present[pair[0]]
			if !found && pair[0] != "" {
				return nil, fmt.Errorf("cannot load the present %s of %s: %w", name, w.ref, db.ErrNotFound)
			}
			old := string(before)
			// That the software has moved is told once, with the process.
			if from, to := w.have.Software.Home, w.want.Software.Home; from != "" && from != to {
				old = strings.ReplaceAll(old, from, to)
			}
			d.known[pair] = changedLines(old, string(w.service.Files[pair[1]]))
		}
		if len(d.known[pair]) > 0 || pair[0] == "" || pair[1] == "" {
			diffs = append(diffs, Diff{Name: name, Lines: d.known[pair]})
		}
	}
	return diffs, nil
}

// changedLines leaves out context and line numbers, which would differ between hosts.
func changedLines(before, after string) (lines []string) {
	if before == after {
		return nil
	}
	if !utf8.ValidString(before) || !utf8.ValidString(after) {
		return []string{fmt.Sprintf("- %d bytes that are not text", len(before)), fmt.Sprintf("+ %d bytes that are not text", len(after))}
	}
	for _, edit := range udiff.Lines(before, after) {
		for line := range strings.Lines(before[edit.Start:edit.End]) {
			lines = append(lines, "- "+secret.Mask(strings.TrimSuffix(line, "\n")))
		}
		for line := range strings.Lines(edit.New) {
			shown := secret.Mask(strings.TrimSuffix(line, "\n"))
			if secret.In(line) && slices.Contains(lines, "- "+shown) {
				shown += "    (a new value)"
			}
			lines = append(lines, "+ "+shown)
		}
	}
	return lines
}

// shownProcess is what a plan shows of an instance besides its files.
type shownProcess struct {
	user     string
	software render.Software
	data     []render.DataDir
	ports    []render.Port
	env      map[string]string
	command  []string
}

func processOf(i *render.Instance) shownProcess {
	return shownProcess{i.User, i.Software, i.Data, i.Ports, i.Env, i.Process.Command}
}

// String gives lines that can be compared.
func (p shownProcess) String() string {
	var text strings.Builder
	software := p.software
	fmt.Fprintf(&text, "user %s\nsoftware %s %s in %s\n", p.user, software.Name, software.Version, software.Home)
	for _, dir := range p.data {
		fmt.Fprintf(&text, "data in %s", dir.Path)
		if dir.Mount {
			fmt.Fprintf(&text, ", on the mount %s", dir.Disk)
		}
		text.WriteString("\n")
	}
	for _, port := range p.ports {
		fmt.Fprintf(&text, "port %s %s\n", port.Name, port.Address())
	}
	for _, name := range sortedKeys(p.env) {
		fmt.Fprintf(&text, "env %s=%s\n", name, strings.ReplaceAll(p.env[name], software.Home, "<software>"))
	}
	for _, argument := range p.command {
		fmt.Fprintf(&text, "argument %s\n", strings.ReplaceAll(argument, software.Home, "<software>"))
	}
	return text.String()
}
