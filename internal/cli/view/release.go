package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/client"
)

// ReleaseReport is a release, and the use that is made of it.
type ReleaseReport struct {
	client.Release
	EffectiveSnapshot string                `json:"effective_snapshot"`
	Deployments       []DeployedService     `json:"deployments"`
	Usages            []client.ReleaseUsage `json:"usages"`
}

// DeployedService is a service of a cluster that was applied from some version of a pack.
type DeployedService struct {
	Cluster           string                   `json:"cluster"`
	Service           string                   `json:"service"`
	Definition        client.ServiceDefinition `json:"definition"`
	Snapshot          string                   `json:"snapshot"`
	InstalledVersions []string                 `json:"installed_versions"`
}

// Release prints all that is known of a release. Clusters gives the names that go with its usages' IDs.
func (p Printer) Release(report ReleaseReport, clusters []client.Cluster) {
	fact := func(name, value string) {
		if value != "" {
			p.Line("%-20s%s", name+":", oneLine(value))
		}
	}
	fact("Pack", report.Name)
	fact("Pack version", report.Version)
	fact("Description", report.Description)
	fact("State", releaseState(report.Release))
	fact("Archive", fmt.Sprintf("%s (%s)", report.ArchiveDigest, humanize.IBytes(uint64(report.Size))))
	fact("Signed by", cmp.Or(strings.Join(report.Signers, ", "), "no trusted key"))
	fact("Depends on", strings.Join(report.Dependencies, ", "))
	for _, stack := range report.Stacks {
		fact("Stack", stack.String())
	}
	for _, extension := range report.Extensions {
		if extension.Addon {
			fact("Addon", extension.Name+"/"+extension.Version)
		} else {
			fact("Extension", extension.Name+"/"+extension.Version)
		}
	}
	for _, hook := range report.Hooks {
		fact("Hook", hook.Name+": "+hookTerms(hook))
	}
	fact("Snapshot in effect", report.EffectiveSnapshot)
	if report.Problem != "" {
		p.unavailable(report.ID, report.Problem)
	}
	p.caveat(report.Release)
	p.list("It is a pack from before Ambari 3.1:", report.Notes)
	p.releaseServices(report.Services)
	p.deployments(report.Deployments)
	if len(report.Usages) > 0 {
		p.Line("\nIt cannot be uninstalled, because:")
	}
	for _, usage := range report.Usages {
		p.Line("    %s", explainUsage(usage, clusters))
	}
}

func (p Printer) releaseServices(services []client.ReleaseService) {
	if len(services) == 0 {
		return
	}
	rows := make([][]any, len(services))
	for i, service := range services {
		format := "service.yaml"
		if service.Scripted {
			format = "metainfo.xml"
		}
		rows[i] = []any{service.Name, cmp.Or(service.Label, "-"), service.Stack, yesNo(service.Enabled), format}
	}
	p.Line("")
	p.Table("SERVICE\tLABEL\tSTACK\tENABLED\tFORMAT", rows)
	told := map[string]bool{}
	for _, service := range services {
		verdict := fmt.Sprint(service.Name, service.Obstacles)
		if !service.Scripted || told[verdict] {
			continue
		}
		if told[verdict] = true; len(service.Obstacles) == 0 {
			p.Line("\n%s is run by its own scripts: as root, with Python 3 on the hosts.", service.Name)
		}
		p.list(service.Name+" cannot run:", service.Obstacles)
	}
}

// list prints nothing if there are no lines.
func (p Printer) list(title string, lines []string) {
	if len(lines) > 0 {
		p.Line("\n%s", title)
	}
	for _, line := range lines {
		p.Line("    %s", oneLine(line))
	}
}

func (p Printer) deployments(deployed []DeployedService) {
	if len(deployed) == 0 {
		return
	}
	rows := make([][]any, len(deployed))
	for i, d := range deployed {
		installed := cmp.Or(strings.Join(d.InstalledVersions, ", "), "not observed")
		rows[i] = []any{d.Cluster, d.Service, d.Definition.PackVersion, cmp.Or(d.Definition.Label, "-"), installed, cmp.Or(ShortID(d.Snapshot), "-")}
	}
	p.Line("")
	p.Table("CLUSTER\tSERVICE\tPACK VERSION\tLABEL\tINSTALLED SOFTWARE\tSNAPSHOT", rows)
}

func explainUsage(usage client.ReleaseUsage, clusters []client.Cluster) string {
	for _, cluster := range clusters {
		if cluster.ID == usage.ClusterID {
			usage.ClusterName = cluster.Name
		}
	}
	switch usage.Type {
	case client.ReleaseUsageDependency:
		return usage.ReleaseID + " depends on it"
	case client.ReleaseUsageBinding:
		return fmt.Sprintf("it is bound: %s", usage.Binding)
	case client.ReleaseUsageOperation:
		return "the operation " + usage.OperationID + " has not finished"
	case client.ReleaseUsageStack:
		return "the cluster " + usage.ClusterName + " is on its stack " + usage.Stack.String()
	case client.ReleaseUsageService:
		return "the cluster " + usage.ClusterName + " has its service " + usage.ServiceName
	}
	return usage.Type
}
