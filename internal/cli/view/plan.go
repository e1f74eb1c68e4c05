package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

var actionMarks = map[string]string{"add": "+", "remove": "-", "drain": "-", "purge": "-", "start": ">", "await": ".", "create": "+", "delete": "-"}

// Plan prints a plan as a diff, with what needs attention last.
func (p Printer) Plan(plan client.Plan) {
	if len(plan.Edits) > 0 {
		p.Line("Against version %d, the file changes %s.", plan.Version, settingList(plan.Edits))
	}
	for _, move := range plan.Moves {
		p.move(move)
	}
	for _, claim := range plan.Claims {
		p.Line("%s %s the claim %s: %s %s in %s", actionMarks[claim.Action], claim.Action, claim.Name, claim.Kind, claim.Path, claim.Provider)
	}
	for _, upgrade := range plan.Upgrades {
		p.upgrade(upgrade)
	}
	p.rackMoves(plan.RackMoves)
	shown := map[string]bool{}
	for _, change := range plan.Changes {
		p.change(change, shown)
	}
	p.turns(plan.Turns)
	p.effects(plan.Effects)
	if len(plan.Upgrades)+len(plan.Moves)+len(plan.Claims)+len(plan.Changes) > 0 && len(plan.Drift)+len(plan.Notices)+len(plan.Warnings) > 0 {
		p.Line("")
	}
	p.drift(plan.Cluster, plan.Drift)
	for _, notice := range plan.Notices {
		p.Line("Note: %s", notice)
	}
	for _, warning := range plan.Warnings {
		p.Line("Warning: %s", warning)
	}
	p.Reversals(plan)
	for _, confirmation := range plan.Confirmations {
		p.Confirmation(confirmation)
	}
	for _, problem := range plan.Problems {
		p.problem(problem)
	}
	p.Line("\n%s", verdict(plan))
}

// Confirmation prints a step that could cost data, and how to allow it.
func (p Printer) Confirmation(confirmation client.Confirmation) {
	p.Line("\nNeeds --confirm %s\n    %s", confirmation.Name, confirmation.Reason)
}

// Refusals prints what checkers say against a saved version, and reports whether they say anything.
func (p Printer) Refusals(plan client.Plan) bool {
	refused := slices.IndexFunc(plan.Problems, func(problem client.Problem) bool { return problem.Host != "" && len(problem.Output) > 0 })
	if refused >= 0 {
		p.problem(plan.Problems[refused])
		p.Line("\nThis version cannot be applied. Correct it, or go back: howdah config rollback %s %d", plan.Cluster, plan.Version-1)
	}
	return refused >= 0
}

func (p Printer) problem(problem client.Problem) {
	if problem.Host == "" {
		p.Line("\nProblem: %s", problem.Message)
	} else {
		p.Line("\nProblem on %s: %s", problem.Host, problem.Message)
	}
	p.block("    | ", strings.Join(problem.Output, "\n"))
	p.block("    ", problem.Hint)
}

// verdict is a plan's last line, which may be all that is read of it.
func verdict(plan client.Plan) string {
	left := len(slices.DeleteFunc(slices.Clone(plan.Drift), func(file client.DriftedFile) bool { return file.Overwritten || file.Missing && !plan.Empty }))
	// An older server names no kind.
	switch upkeep := cmp.Or(plan.Kind, client.KindApply) != client.KindApply; {
	case upkeep && plan.Empty:
		return fmt.Sprintf("There is no need to %s.", plan.Title)
	case upkeep && len(plan.Changes) == 0:
		return fmt.Sprintf("Plan to %s.", plan.Title)
	case upkeep:
		return fmt.Sprintf("Plan to %s: %s.", plan.Title, totals(plan))
	case plan.Empty && left > 0:
		return fmt.Sprintf("Nothing to apply, but the cluster %s is not as the file says: it has drift in %s.", plan.Cluster, Count(left, "file"))
	case plan.Empty:
		return fmt.Sprintf("No changes: the cluster %s is as the file says.", plan.Cluster)
	}
	text := fmt.Sprintf("Plan for the cluster %s: %s.", plan.Cluster, totals(plan))
	if len(plan.Reversals) > 0 {
		text += fmt.Sprintf(" It goes against %s made elsewhere.", Count(len(plan.Reversals), "change"))
	}
	if left > 0 {
		text += fmt.Sprintf(" It leaves drift in %s.", Count(left, "file"))
	}
	return text
}

func totals(plan client.Plan) string {
	instances, claims := map[string]int{}, map[string]int{}
	for _, change := range plan.Changes {
		instances[change.Action] += len(change.Hosts)
	}
	for _, claim := range plan.Claims {
		claims[claim.Action]++
	}
	var all []string
	for _, action := range slices.Sorted(maps.Keys(instances)) {
		all = append(all, fmt.Sprintf("%d to %s", instances[action], action))
	}
	for _, action := range slices.Sorted(maps.Keys(claims)) {
		all = append(all, fmt.Sprintf("%s to %s", Count(claims[action], "claim"), action))
	}
	if len(plan.Effects) > 0 && len(all) == 0 {
		return "finish an earlier move between racks"
	}
	recorded := "the cluster"
	if len(plan.Moves) > 0 {
		recorded = "the definitions in effect"
	}
	return cmp.Or(strings.Join(all, ", "), "record "+recorded+", which changes nothing on any host")
}

func (p Printer) move(move client.DefinitionMove) {
	from, to := move.From, move.To
	if packOf(from) == packOf(to) {
		p.Line("~ move %s to a changed definition, still from the pack %s", move.Service, packOf(to))
	} else {
		p.Line("~ move %s from the pack %s to %s", move.Service, packOf(from), packOf(to))
	}
	if from.Label != to.Label {
		p.Line("    its label goes from %s to %s", cmp.Or(from.Label, "none"), cmp.Or(to.Label, "none"))
	}
}

func packOf(definition client.ServiceDefinition) string {
	return definition.Pack + "/" + definition.PackVersion
}

// change shows a long diff only once, though many components may have the file.
func (p Printer) change(change client.Change, shown map[string]bool) {
	const shortDiff = 4
	p.Line("%s %s %s/%s on %s", cmp.Or(actionMarks[change.Action], "~"), change.Action, change.Service, change.Component, hostList(change.Hosts))
	for _, detail := range change.Details {
		p.Line("    %s", detail)
	}
	for _, diff := range change.Diffs {
		identity := fmt.Sprintf("%q", diff)
		if shown[identity] && len(diff.Lines) > shortDiff {
			p.Line("    %s, as above", diff.Name)
			continue
		}
		shown[identity] = true
		p.Line("    %s", diff.Name)
		for _, line := range diff.Lines {
			p.Line("      %s", visible(line))
		}
	}
}

// Mistakes prints a file's mistakes in the form that editors jump to.
func (p Printer) Mistakes(file string, mistakes []client.Mistake) {
	for _, mistake := range mistakes {
		if mistake.Line == 0 {
			p.Line("%s: %s", file, mistake.Message)
		} else {
			p.Line("%s:%d: %s", file, mistake.Line, mistake.Message)
		}
	}
}
