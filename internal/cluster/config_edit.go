package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// Edit changes one value of a service, or of one of its groups.
type Edit struct {
	// Name is "type/key".
	Group, Name string
	// Value is nil to unset it.
	Value *string
}

// GroupEdit creates a group, changes its hosts, or deletes it.
type GroupEdit struct {
	Name   string
	Hosts  []string
	On     map[string]string
	Delete bool
	// last moves it to where it wins over all others.
	last bool
}

// EditConfig saves a version with one service's config changed, first its groups and then its values.
func (m *Manager) EditConfig(ctx context.Context, user string, target Target, saving Saving, groups []GroupEdit, edits []Edit) (Saved, error) {
	proposed := revision{Version: history.Version{Author: user, Note: saving.Note, Origin: history.FromEdit}}
	saved, err := m.revise(ctx, target.Cluster, &proposed, func(newest history.Version) (err error) {
		if err := m.requireBase(ctx, target.Cluster, saving.Base, newest, target.covers); err != nil {
			return err
		}
		proposed.Source, err = edited(newest.Source, target, groups, edits)
		return err
	})
	return withoutLines(saved, err)
}

// PlanEdit is Plan for the newest version with EditConfig's changes. So the product's checker has its say
// before anything is saved, and applying the plan saves them.
func (m *Manager) PlanEdit(ctx context.Context, user string, target Target, saving Saving, groups []GroupEdit, edits []Edit) (Plan, error) {
	newest, err := m.File(ctx, target.Cluster, 0)
	if err != nil {
		return Plan{}, err
	}
	if err := m.requireBase(ctx, target.Cluster, saving.Base, newest, target.covers); err != nil {
		return Plan{}, err
	}
	source, err := edited(newest.Source, target, groups, edits)
	if err != nil {
		return Plan{}, err
	}
	plan, err := m.Plan(ctx, user, PlanRequest{Cluster: target.Cluster, File: source, Note: saving.Note, origin: history.FromEdit, title: "configure " + target.String()})
	if err == nil && plan.Version != newest.Number {
		return Plan{}, refuse(ErrEditConflict, "nothing was saved: someone else has just saved version %d of %s", plan.Version, target.Cluster)
	}
	_, err = withoutLines(Saved{}, err)
	return plan, err
}

// Rollback saves a version with the config and groups that an earlier one had. It leaves
// hosts, placement, software and secrets' values as they are, since going back there can cost data.
func (m *Manager) Rollback(ctx context.Context, user string, target Target, saving Saving, to int64) (Saved, error) {
	if to < 1 {
		return Saved{}, refuse(ErrInvalid, "name the version to go back to; `howdah config history %s` lists them", target)
	}
	earlier, err := m.File(ctx, target.Cluster, to)
	if err != nil {
		return Saved{}, err
	}
	note := strings.TrimSuffix(fmt.Sprintf("back to version %d: %s", to, saving.Note), ": ")
	proposed := revision{Version: history.Version{Author: user, Note: note, Origin: history.FromRollback}}
	var left []string
	saved, err := m.revise(ctx, target.Cluster, &proposed, func(newest history.Version) (err error) {
		if err := m.requireBase(ctx, target.Cluster, saving.Base, newest, target.covers); err != nil {
			return err
		}
		want, old := spec.Parse(newest.Source).Cluster, spec.Parse(earlier.Source).Cluster
		if _, has := want.Services[target.Service]; target.Service != "" && !has {
			return noSuchService(target, sortedKeys(want.Services))
		}
		if _, had := old.Services[target.Service]; target.Service != "" && !had {
			return refuse(ErrInvalid, "version %d has no service %s", to, target.Service)
		}
		for name, service := range want.Services {
			if then, had := old.Services[name]; had && (target.Service == "" || target.Service == name) {
				service.Config, service.Groups = then.Config, then.Groups
				want.Services[name] = service
			}
		}
		for _, setting := range history.Changed(earlier.Settings(), history.SettingsOf(want, newest.Secrets)) {
			if !setting.IsConfig() && (target.Service == "" || target.Service == setting.Service) {
				left = append(left, setting.String())
			}
		}
		proposed.Source, err = spec.Rewrite(newest.Source, want)
		return err
	})
	if saved, err = withoutLines(saved, err); len(left) > 0 {
		saved.Warnings = append(saved.Warnings, fmt.Sprintf("a rollback covers only config and groups, so these still differ from version %d: %s", to, spec.SomeOf(left)))
	}
	return saved, err
}

// covers reports whether a setting is part of the target's config.
func (t Target) covers(setting history.Setting) bool {
	return setting.IsConfig() && (t.Service == "" || t.Service == setting.Service)
}

// edited returns a cluster file with the edits made in it.
func edited(source []byte, target Target, groups []GroupEdit, edits []Edit) ([]byte, error) {
	want := spec.Parse(source).Cluster
	service, has := want.Services[target.Service]
	if !has {
		return nil, noSuchService(target, sortedKeys(want.Services))
	}
	for _, edit := range groups {
		if err := editGroup(&service, edit); err != nil {
			return nil, err
		}
	}
	for _, edit := range edits {
		if err := editValue(&service, edit); err != nil {
			return nil, err
		}
	}
	want.Services[target.Service] = service
	rewritten, err := spec.Rewrite(source, want)
	if err != nil {
		return nil, refuse(ErrInvalid, "nothing was saved: %v", err)
	}
	return rewritten, nil
}

func editGroup(service *spec.Service, edit GroupEdit) error {
	selector := spec.Selector{Hosts: edit.Hosts, On: edit.On}
	switch index, err := findGroup(service, edit.Name); {
	case edit.Delete && err != nil:
		return err
	case edit.Delete:
		service.Groups = slices.Delete(service.Groups, index, index+1)
	case len(edit.Hosts) == 0 && len(edit.On) == 0:
		return refuse(ErrInvalid, "the group %s needs hosts, or labels to select them by", edit.Name)
	case err != nil:
		service.Groups = append(service.Groups, spec.Group{Name: edit.Name, Selector: selector})
	default:
		service.Groups[index].Selector = selector
		if group := service.Groups[index]; edit.last {
			service.Groups = append(slices.Delete(service.Groups, index, index+1), group)
		}
	}
	return nil
}

func findGroup(service *spec.Service, name string) (int, error) {
	var names []string
	for _, group := range service.Groups {
		names = append(names, group.Name)
	}
	if index := slices.Index(names, name); index >= 0 {
		return index, nil
	}
	return 0, refuse(ErrInvalid, "there is no group %q (to make one, give its hosts)%s", name, suggest.Hint(name, names))
}

func editValue(service *spec.Service, edit Edit) error {
	configType, key, _ := strings.Cut(edit.Name, "/")
	if configType == "" || key == "" {
		return refuse(ErrInvalid, "%q names no value: write TYPE/KEY", edit.Name)
	}
	config := &service.Config
	if edit.Group != "" {
		index, err := findGroup(service, edit.Group)
		if err != nil {
			return err
		}
		config = &service.Groups[index].Config
	}
	if _, set := (*config)[configType][key]; edit.Value == nil && !set {
		return refuse(ErrInvalid, "%s is not set there%s", edit.Name, suggest.Hint(edit.Name, sortedKeys(flatten(*config))))
	}
	if edit.Value == nil {
		delete((*config)[configType], key)
		return nil
	}
	config.Set(configType, key, *edit.Value)
	return nil
}

// flatten returns values by "type/key".
func flatten(config render.Config) map[string]string {
	flat := map[string]string{}
	for configType, values := range config {
		for key, value := range values {
			flat[configType+"/"+key] = value
		}
	}
	return flat
}

var linePrefix = regexp.MustCompile(`^line \d+: `)

// withoutLines rewords the outcome of a save for someone who has not seen the file, and
// keeps only the warnings about what they changed.
func withoutLines(saved Saved, err error) (Saved, error) {
	if mistakes, found := errors.AsType[yamlfile.Problems](err); found {
		var messages []string
		for _, mistake := range mistakes {
			messages = appendNew(messages, mistake.Message)
		}
		return Saved{}, refuse(ErrInvalid, "nothing was saved: %s", strings.Join(messages, "; "))
	}
	var warnings []string
	for _, warning := range saved.Warnings {
		if slices.ContainsFunc(saved.Version.Changed, func(setting history.Setting) bool {
			_, key, isValue := strings.Cut(setting.Name, "/")
			return isValue && strings.Contains(warning, key)
		}) {
			warnings = append(warnings, linePrefix.ReplaceAllString(warning, ""))
		}
	}
	saved.Warnings = warnings
	return saved, err
}
