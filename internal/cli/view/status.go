package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"howdah.dev/howdah/client"
)

// Cluster prints the condition of each of a cluster's instances, and what its services run from.
func (p Printer) Cluster(cluster client.Cluster) {
	p.headlines(cluster)
	if len(cluster.Services) == 0 {
		p.Line("Cluster %s has no services. For its records: howdah discovery list %[1]s", cluster.Name)
	} else {
		p.Line("Cluster %s is %s.", cluster.Name, cluster.State)
	}
	p.versions(cluster)
	if cluster.Operation != "" {
		p.Line("An operation is under way: howdah operations follow %s", cluster.Operation)
	}
	var rows [][]any
	drifted := false
	for _, service := range cluster.Services {
		for _, instance := range service.Instances {
			drifted = drifted || len(instance.Drifted) > 0
			up := "-"
			if !instance.StartedAt.IsZero() {
				up = time.Since(instance.StartedAt).Round(time.Second).String()
			}
			rows = append(rows, []any{service.Name + "/" + instance.Component, instance.Host, instance.Rack, condition(instance), up, remarks(instance)})
		}
	}
	if len(rows) > 0 {
		p.Table("COMPONENT\tHOST\tRACK\tSTATE\tUP\tDETAIL", rows)
	}
	if drifted {
		p.Line("Files were changed on hosts. To see how: howdah config drift %s", cluster.Name)
	}
	if len(cluster.Services) > 0 {
		p.Line("")
		p.serviceVersions(cluster.Services)
	}
	p.unfinished(cluster)
}

func (p Printer) versions(cluster client.Cluster) {
	switch {
	case cluster.SavedVersion == cluster.AppliedVersion && cluster.SavedVersion > 0:
		p.Line("Version %d is saved and applied.", cluster.SavedVersion)
	case cluster.SavedVersion > 0 && cluster.AppliedVersion == 0:
		p.Line("Version %d is saved, and none is applied. To apply it: howdah apply %s", cluster.SavedVersion, cluster.Name)
	case cluster.SavedVersion > 0:
		p.Line("Version %d is saved, and version %d is applied. To apply the newer: howdah apply %s", cluster.SavedVersion, cluster.AppliedVersion, cluster.Name)
	}
	p.notice(cluster)
}

func (p Printer) notice(cluster client.Cluster) {
	if cluster.Notice != "" {
		p.Line("Note: %s", cluster.Notice)
	}
	if len(cluster.Additions) > 0 {
		p.Line("To be added: %s", someOf(cluster.Additions, mostSettingsListed))
	}
}

// Stale prints the instances that an apply would touch, and how.
func (p Printer) Stale(cluster client.Cluster) {
	var kinds []string
	hosts := map[string][]string{}
	for _, service := range cluster.Services {
		for _, instance := range service.Instances {
			if instance.Pending != "" {
				kind := fmt.Sprintf("%s %s/%s", instance.Pending, service.Name, instance.Component)
				if hosts[kind] = append(hosts[kind], instance.Host); len(hosts[kind]) == 1 {
					kinds = append(kinds, kind)
				}
			}
		}
	}
	p.notice(cluster)
	if len(kinds) > 0 {
		p.Line("Now stale:")
	} else if cluster.Notice == "" && len(cluster.Additions) == 0 {
		p.Line("No component is stale.")
	}
	for _, kind := range kinds {
		p.Line("    %s on %s", kind, hostList(hosts[kind]))
	}
}

func (p Printer) serviceVersions(services []client.Service) {
	rows := make([][]any, len(services))
	for i, service := range services {
		installed := cmp.Or(strings.Join(service.InstalledVersions, ", "), "not observed")
		snapshot := fmt.Sprintf("%.12s", cmp.Or(service.Snapshot, "-"))
		rows[i] = []any{service.Name, packOf(service.Definition), cmp.Or(service.Definition.Label, "-"), installed, snapshot}
	}
	p.Table("SERVICE\tPACK\tLABEL\tINSTALLED SOFTWARE\tSNAPSHOT", rows)
	for _, service := range services {
		if service.Notice != "" {
			p.Line("Note: %s.", service.Notice)
		}
	}
}

func condition(instance client.Instance) string {
	if instance.Role == "" {
		return instance.State
	}
	return instance.State + ", " + instance.Role
}

func remarks(instance client.Instance) string {
	var all []string
	if instance.Maintenance {
		all = append(all, "in maintenance")
	}
	if instance.Detail != "" {
		all = append(all, instance.Detail)
	}
	if instance.Pending != "" {
		all = append(all, "stale: "+instance.Pending+" pending")
	}
	if len(instance.Drifted) > 0 {
		all = append(all, "drift in "+strings.Join(instance.Drifted, ", "))
	}
	if instance.Restarts > 0 {
		all = append(all, fmt.Sprintf("automatic restarts: %d", instance.Restarts))
	}
	if len(all) == 0 && instance.State == client.StateHealthy {
		return instance.URL
	}
	return strings.Join(all, "; ")
}

// Steps prints every step of an operation as it is now.
func (p Printer) Steps(operation client.Operation) {
	p.Line("%s: %s, by %s at %s, is %s.", operation.ID, operation.Title, operation.Owner, Time(operation.CreatedAt), operation.Phase)
	rows := make([][]any, len(operation.Steps))
	for i, step := range operation.Steps {
		took := "-"
		if !step.StartedAt.IsZero() && !step.EndedAt.IsZero() {
			took = span(step.StartedAt, step.EndedAt)
		}
		rows[i] = []any{place(step), step.Title, step.State, took, cmp.Or(step.Note, step.Progress.Text)}
	}
	p.Table("HOST\tSTEP\tSTATE\tTOOK\tDETAIL", rows)
	p.Failures(operation)
}

// Failures prints, for each failed step, where and why it failed and what to do.
func (p Printer) Failures(operation client.Operation) {
	for _, step := range operation.Steps {
		if step.State != client.StepFailed || step.Failure == nil {
			continue
		}
		p.Line("\nFailed on %s: %s\n    %s", place(step), step.Title, step.Failure.Message)
		if len(step.Failure.Log) > 0 {
			p.Line("  The last lines of %s:", cmp.Or(step.Failure.LogPath, "its output"))
		}
		for _, line := range step.Failure.Log {
			p.Line("    | %s", line)
		}
		if step.Failure.Hint != "" {
			p.Line("  What to do: %s", step.Failure.Hint)
		}
	}
}

func place(step client.Step) string { return cmp.Or(step.Host, "server") }
