package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

// Change is one thing that a plan does, on every host where it is the same.
type Change struct {
	Action             Action
	Service, Component string
	Hosts              []string
	Details            []string
	Diffs              []Diff
}

// Diff is the change to one file, or to the process under the name "(process)".
type Diff struct {
	Name string
	// Lines each start with - or +.
	Lines []string
}

func (p *planner) describe(ctx context.Context, desired *state) error {
	positions := map[string]int{}
	differ, err := p.newDiffer(ctx)
	if err != nil {
		return err
	}
	for _, w := range p.work {
		change := Change{Action: w.action, Service: w.ref.Service, Component: w.ref.Component, Details: p.details(w)}
		if w.have != nil && w.want != nil {
			if change.Diffs, err = differ.instances(w); err != nil {
				return err
			}
		}
		identity := fmt.Sprintf("%q", change)
		if _, seen := positions[identity]; !seen {
			positions[identity] = len(p.plan.Changes)
			p.plan.Changes = append(p.plan.Changes, change)
		}
		same := &p.plan.Changes[positions[identity]]
		same.Hosts = append(same.Hosts, w.ref.Host)
		if w.action == Restart {
			p.warnOfRestart(desired, w)
		}
	}
	return nil
}

func (p *planner) warnOfRestart(desired *state, w *work) {
	if len(desired.Choices.Hosts[keyOf(w.ref)]) == 1 && !w.status.Client {
		p.warn("%s has one instance, so it is unavailable while it restarts", keyOf(w.ref))
	}
	if cost := desired.service(w.ref.Service).Rules[w.ref.Component].RestartCost; cost != "" {
		p.warn("when %s restarts, %s", keyOf(w.ref), cost)
	}
}

func (p *planner) details(w *work) (details []string) {
	if w.status.Detail != "" && w.status.State != wire.Starting {
		details = append(details, fmt.Sprintf("now %s: %s", w.status.State, w.status.Detail))
	}
	if w.hostGone {
		details = append(details, "its host has been removed, so Howdah cannot stop it; make sure that it is down")
	}
	if w.action == Add {
		host, _ := p.file.Host(w.ref.Host)
		details = append(details, "rack "+host.Rack+", "+summary(w.want))
		if paths := pathsOf(w.want.Data); len(paths) > 0 {
			details = append(details, "data"+in(paths))
		}
	}
	if w.action == Add && w.want.Script != nil {
		details = append(details, scriptSummary(w.want.Script))
	}
	if w.join && !w.afresh {
		details = append(details, "take its data from the others")
	} else if w.initialise && !w.afresh {
		details = append(details, w.want.Init.Verb+" its empty data directories")
	}
	if w.action == Add && w.finding.Data == wire.DataReady {
		details = append(details, "keep the data that is already there")
	}
	return details
}

func summary(instance *render.Instance) string {
	parts := []string{instance.Software.Name + " " + instance.Software.Version}
	for _, argument := range slices.Backward(instance.Process.Command) {
		if heap, found := strings.CutPrefix(argument, "-Xmx"); found {
			parts = append(parts, "heap "+heap)
			break
		}
	}
	var ports []string
	for _, port := range slices.SortedFunc(slices.Values(instance.Ports), func(a, b render.Port) int { return cmp.Compare(a.Number, b.Number) }) {
		ports = append(ports, strconv.Itoa(port.Number))
	}
	if len(ports) > 0 {
		parts = append(parts, "ports "+strings.Join(ports, " "))
	}
	return strings.Join(parts, ", ")
}

func scriptSummary(script *render.Script) string {
	text := "install it with " + script.Path
	if len(script.Users) > 0 {
		text += ", after creating whichever of these users is missing: " + strings.Join(script.Users, " ")
	}
	return text
}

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
	if lines := changedLines(processText(w.have), processText(w.want)); len(lines) > 0 {
		diffs = append(diffs, Diff{Name: "(process)", Lines: lines})
	}
	pairs := map[string][2]string{}
	for _, file := range w.have.Files {
		pairs[file.Path] = [2]string{file.Digest, ""}
	}
	for _, file := range w.want.Files {
		pairs[file.Path] = [2]string{pairs[file.Path][0], file.Digest}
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

// processText writes all but an instance's files as lines that can be compared.
func processText(instance *render.Instance) string {
	var text strings.Builder
	software := instance.Software
	fmt.Fprintf(&text, "user %s\nsoftware %s %s in %s\n", instance.User, software.Name, software.Version, software.Home)
	for _, dir := range instance.Data {
		fmt.Fprintf(&text, "data in %s", dir.Path)
		if dir.Mount {
			fmt.Fprintf(&text, ", on the mount %s", dir.Disk)
		}
		text.WriteString("\n")
	}
	for _, port := range instance.Ports {
		fmt.Fprintf(&text, "port %s %s\n", port.Name, port.Address())
	}
	for _, name := range sortedKeys(instance.Env) {
		fmt.Fprintf(&text, "env %s=%s\n", name, strings.ReplaceAll(instance.Env[name], software.Home, "<software>"))
	}
	for _, argument := range instance.Process.Command {
		fmt.Fprintf(&text, "argument %s\n", strings.ReplaceAll(argument, software.Home, "<software>"))
	}
	return text.String()
}
