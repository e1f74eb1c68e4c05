package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/authoring"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

func packInspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "inspect [PATH]", Short: "Show what a pack holds, and whether its services can run", Args: cobra.MaximumNArgs(1),
		Long: "Show what a pack holds, and whether its services can run.\n" + packPaths +
			"\nNothing of the pack's is run, and Python is not needed. It exits with 0 for any pack that it can read, even one with problems.",
	}
	return offlineCommand(command, func(ctx context.Context, s *session, args []string) error {
		inspection, err := authoring.Inspect(ctx, pathOrHere(args))
		if err != nil {
			return err
		}
		if len(inspection.Refusals) > 0 {
			report := authoring.Report{Mistakes: inspection.Refusals, Warnings: []authoring.Finding{}}
			return s.conclude(report, report, "; it cannot be read", nil)
		}
		return s.print(inspectionData(inspection), func() { printInspection(s.out, inspection) })
	})
}

// inspectionData has the shape of a server's answer to an upload, with more in it.
func inspectionData(inspection authoring.Inspection) any {
	if inspection.Single {
		return inspection.Packs[0]
	}
	return struct {
		Digest  string              `json:"archive_digest,omitempty"`
		Bundle  bool                `json:"bundle"`
		Members []authoring.Summary `json:"members"`
	}{inspection.BundleDigest, inspection.BundleDigest != "", inspection.Packs}
}

func printInspection(out view.Printer, inspection authoring.Inspection) {
	if inspection.BundleDigest != "" {
		out.Line("A bundle of %s", view.Count(len(inspection.Packs), "pack"))
		printFacts(out, "  ", "Digest", inspection.BundleDigest)
	}
	for i, summary := range inspection.Packs {
		if i > 0 || inspection.BundleDigest != "" {
			out.Line("")
		}
		printSummary(out, summary)
	}
}

func printSummary(out view.Printer, summary authoring.Summary) {
	const indent = "  "
	out.Line("%s/%s", summary.Name, summary.Version)
	printFacts(out, indent, "About", summary.Description)
	printFacts(out, indent, "Digest", summary.Digest)
	printFacts(out, indent, "Size", humanize.IBytes(uint64(summary.Size))+", with "+view.Count(summary.ResourceCount, "resource"))
	printFacts(out, indent, "Depends on", describeEach(summary.Dependencies, mpack.Dependency.String)...)
	printFacts(out, indent, "Hooks", describeEach(summary.Hooks, describePackHook)...)
	printFacts(out, indent, "Hooks not run", describeEach(summary.SkippedHooks, func(hook mpack.Hook) string { return hook.Name + ": " + hook.Script })...)
	printFacts(out, indent, "Stacks", describeEach(summary.Stacks, mpack.Stack.String)...)
	extensions := only(summary.Extensions, func(extension definition.Extension) bool { return !extension.Addon })
	printFacts(out, indent, "Extensions", describeEach(extensions, describePackExtension)...)
	for _, service := range summary.Services {
		const indent = indent + indent
		out.Line("\n  Service %s", unbroken(service.Name))
		printFacts(out, indent, "About", service.Description)
		printFacts(out, indent, "Label", service.Label)
		printFacts(out, indent, "Format", service.Format)
		printFacts(out, indent, "Directory", service.Directory)
		printFacts(out, indent, "On stacks", strings.Join(describeEach(service.Stacks, mpack.Stack.String), ", "))
		printFacts(out, indent, "Components", describeEach(service.Components, describePackComponent)...)
		printFacts(out, indent, "Config types", strings.Join(service.ConfigTypes, ", "))
		printFacts(out, indent, "Commands", strings.Join(service.Commands, ", "))
		printFacts(out, indent, "Programs", strings.Join(service.Programs, ", "))
		printFacts(out, indent, "Requires", strings.Join(service.Requires, ", "))
		printFacts(out, indent, "Can run", describeVerdict(service))
		printFacts(out, indent, "Obstacles", describeEach(service.Obstacles, authoring.Obstacle.String)...)
		printFacts(out, indent, "To bind it", service.Bind)
	}
	if summary.Older {
		out.Line("\n  Notes")
		for _, note := range summary.Notes {
			out.Line("%s%s", indent+indent, unbroken(note.String()))
		}
	}
	if len(summary.Problems)+len(summary.Warnings) > 0 {
		out.Line("\n  Problems")
		printFindings(out, indent+indent, authoring.Report{Mistakes: summary.Problems, Warnings: summary.Warnings})
	}
}

func describeVerdict(service authoring.Service) string {
	how := ""
	if service.Format == metainfo.File {
		how = ": its scripts run as root, and need Python 3 on the hosts"
	}
	switch {
	case service.Runnable:
		return "yes" + how
	case service.Bind != "" && len(service.Obstacles) == 1:
		return "once it is imported and bound to a stack" + how
	}
	return "no"
}

// printFacts prints a title, and beside it a line for each value that is not empty.
func printFacts(out view.Printer, indent, title string, values ...string) {
	for _, value := range values {
		if value = strings.Join(strings.Fields(value), " "); value != "" {
			out.Line("%s%-14s%s", indent, title, value)
			title = ""
		}
	}
}

func describeEach[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}

func describePackHook(hook mpack.Hook) string {
	text := fmt.Sprintf("%s: %s (%s, scope %s, up to %d s", hook.Name, hook.Script, hook.Type, hook.Scope, hook.TimeoutSeconds)
	if hook.Idempotent {
		text += ", idempotent"
	}
	if hook.Scope != mpack.ScopeDefinitions {
		text += ", runs only when the server starts"
	}
	return text + ")"
}

func describePackExtension(extension definition.Extension) string {
	text := extension.Name + "/" + extension.Version
	if len(extension.MinimumStacks) > 0 {
		text += ", for " + strings.Join(describeEach(extension.MinimumStacks, mpack.Stack.String), " or ") + " and later"
	}
	return text
}

func describePackComponent(component definition.Component) string {
	return fmt.Sprintf("%s (%s)", component.Name, strings.TrimPrefix(component.Category+", "+component.Cardinality, ", "))
}
