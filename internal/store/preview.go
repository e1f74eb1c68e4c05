package store

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/definition"
)

// describe fills in the preview.
func (d *draft) describe(ctx context.Context, im *impact) error {
	p, c := &d.preview, d.change
	p.Imports, p.Activates, p.Deactivates, p.Uninstalls = without(sortedKeys(c.Import), d.before.installed()), c.Activate, c.Deactivate, c.Uninstall
	p.Binds, p.Unbinds = c.Bind, c.Unbind
	if err := d.describeOlder(ctx, im); err != nil {
		return err
	}
	for _, shift := range im.services {
		d.describeService(ctx, shift)
	}
	if len(im.clusters) > 0 {
		d.warn("nothing changes on the hosts of %s until the cluster file is applied again", summarise(im.clusters))
	}
	if len(c.Uninstall) > 0 {
		d.warn("software and data on hosts stay where they are")
	}
	if err := d.warnOfUnusable(ctx, im.next); err != nil {
		return err
	}
	return d.describeChoices(ctx, im.next)
}

func (d *draft) describeService(ctx context.Context, shift serviceShift) {
	service := shift.either()
	described := ServiceChange{Stack: service.Stack, Service: service.Name, Before: edition(shift.before), After: edition(shift.after)}
	for _, cluster := range shift.clusters {
		described.Clusters = append(described.Clusters, cluster.Name)
	}
	if shift.before != nil && shift.after != nil {
		var err error
		// A lost archive must not stand in the way of the update that replaces it.
		if described.Difference, err = definition.Compare(shift.before, shift.after, d.store.opener(ctx, nil)); err != nil {
			d.warn("cannot show what changes in %s: %v", service.Name, err)
		}
		d.warnOfSettings(ctx, shift)
		for _, component := range shift.after.Components {
			isNew := !slices.ContainsFunc(shift.before.Components, func(old definition.Component) bool { return old.Name == component.Name })
			if isNew && len(shift.clusters) > 0 {
				d.warn("%s gains the component %s, which the next apply places as the pack suggests unless the cluster file gives its count", service.Name, component.Name)
			}
		}
	}
	if shift.after != nil && shift.after.Scripted && !d.warnOfObstacles(ctx, shift.after) && shift.before == nil {
		d.warnEach(service.Name+" is run by its own scripts", []string{"they run as root, and need Python 3 on the hosts"})
	}
	d.preview.Services = append(d.preview.Services, described)
}

// warnOfSettings names what clusters have set and the new definition refuses. It leaves out values, which can be secret.
func (d *draft) warnOfSettings(ctx context.Context, shift serviceShift) {
	if len(shift.clusters) == 0 {
		return
	}
	loaded, err := shift.after.Load(d.store.opener(ctx, nil))
	if err != nil {
		return // the diff has said so
	}
	for _, cluster := range shift.clusters {
		var refused []string
		for _, setting := range cluster.Settings(shift.after.Key) {
			if configType, known := loaded.Config[setting.ConfigType]; !known || configType.Validate(setting.Key, setting.Value) != nil {
				refused = append(refused, setting.ConfigType+"/"+setting.Key)
			}
		}
		if len(refused) > 0 {
			d.warn("the cluster %s sets %s, which %s refuses; its file will not apply until that is changed", cluster.Name, strings.Join(set(refused), ", "), shift.after.Release)
		}
	}
}

func edition(service *definition.Service) *Edition {
	if service == nil {
		return nil
	}
	return &Edition{Release: service.Release, Label: service.Label, Digest: service.Digest}
}

// warnOfUnusable names the releases that can be imported, but not enabled.
func (d *draft) warnOfUnusable(ctx context.Context, next *state) error {
	idle := without(d.preview.Imports, d.change.Activate)
	if len(idle) == 0 {
		return nil
	}
	offerings, err := d.store.offerings(ctx, next, idle)
	for _, o := range offerings {
		if o.problem != nil {
			d.warn("%s will be listed as unavailable: %v", o.archive.ID(), o.problem)
		}
	}
	return err
}
