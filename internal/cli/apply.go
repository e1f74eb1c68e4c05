package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

func fileFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "file", "f", "", "the cluster file, or - for standard input")
}

func noteFlag(command *cobra.Command, note *string) {
	command.Flags().StringVarP(note, "note", "m", "", "why, for the history")
}

// planFlags say what to plan.
type planFlags struct {
	file   string
	wanted client.PlanRequest
}

func addPlanFlags(command *cobra.Command) *planFlags {
	flags := &planFlags{}
	fileFlag(command, &flags.file)
	noteFlag(command, &flags.wanted.Note)
	command.Flags().StringSliceVar(&flags.wanted.OverwriteDrift, "overwrite-drift", nil, "give up the edits that were made to files on all hosts, or on =`HOST`,...")
	command.Flags().Lookup("overwrite-drift").NoOptDefVal = "*"
	allowUnavailableFlag(command, &flags.wanted.AllowUnavailable)
	command.Args = func(command *cobra.Command, args []string) error {
		switch hasFile := command.Flags().Changed("file"); {
		case len(args) == 0 && !hasFile:
			return errors.New("name a cluster file with -f, or a cluster for its newest saved version")
		case len(args) > 1 || len(args) == 1 && hasFile:
			return fmt.Errorf("%q is one argument too many: name a file or a cluster, and write hosts as --overwrite-drift=HOST", args[len(args)-1])
		case len(args) == 1 && strings.ContainsAny(args[0], "./"):
			return fmt.Errorf("%q cannot name a cluster; a file goes after -f", args[0])
		}
		return nil
	}
	return flags
}

func (f *planFlags) plan(ctx context.Context, s *session, args []string) (client.Plan, error) {
	if len(args) == 1 {
		cluster, err := parseCluster(args[0])
		if err != nil {
			return client.Plan{}, err
		}
		return s.api.PlanCluster(ctx, cluster, f.wanted)
	}
	file, err := readClusterFile(f.file)
	if err != nil {
		return client.Plan{}, err
	}
	return s.planFile(ctx, "", file, f.wanted)
}

func planCommand() *cobra.Command {
	command := &cobra.Command{Use: "plan (-f FILE | CLUSTER)", Short: "Show what a cluster file, or the newest saved version, would change"}
	flags := addPlanFlags(command)
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		plan, err := flags.plan(ctx, s, args)
		if err != nil {
			return err
		}
		return s.showPlan(plan)
	})
}

func (s *session) showPlan(plan client.Plan) error {
	return errors.Join(s.print(plan, func() { s.out.Plan(plan) }), blocked(plan))
}

var errNoTerminal = badInputf("there is no terminal to ask at, so nothing has changed; add --yes to apply this plan")

// applyFlags are the operator's consent to a cluster's plan, or to a command.
type applyFlags struct {
	yes       bool
	confirmed []string
}

func addApplyFlags(command *cobra.Command) *applyFlags {
	flags := &applyFlags{}
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask; this confirms nothing that could cost data")
	command.Flags().StringSliceVar(&flags.confirmed, "confirm", nil, "confirm a step that could cost data, by the `NAME` that is shown for it")
	return flags
}

// review shows a plan, and returns nil if it may be applied.
func (f *applyFlags) review(ctx context.Context, s *session, plan client.Plan) error {
	s.aside().Plan(plan)
	if err := blocked(plan); err != nil || f.yes || plan.Empty {
		return err
	}
	if !interactive() {
		return errNoTerminal
	}
	if err := f.confirm(ctx, plan.Confirmations...); err != nil {
		return err
	}
	return agree(ctx, "Apply it?")
}

// confirm has a person type out each confirmation that the flags lack.
func (f *applyFlags) confirm(ctx context.Context, confirmations ...client.Confirmation) error {
	for _, needed := range confirmations {
		if slices.Contains(f.confirmed, needed.Name) {
			continue
		}
		typed, err := ask(ctx, fmt.Sprintf("To confirm it, type %s: ", needed.Name))
		if err != nil {
			return err
		}
		if strings.TrimSpace(typed) != needed.Name {
			return errors.New("that is not its name; nothing has changed")
		}
		f.confirmed = append(f.confirmed, needed.Name)
	}
	return nil
}

func applyCommand() *cobra.Command {
	command := &cobra.Command{Use: "apply (-f FILE | CLUSTER)", Short: "Make a cluster match a file, or its newest saved version"}
	source, consent := addPlanFlags(command), addApplyFlags(command)
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		plan, err := source.plan(ctx, s, args)
		if err != nil {
			return err
		}
		return consent.carryOut(ctx, s, plan)
	})
}

func (f *applyFlags) carryOut(ctx context.Context, s *session, plan client.Plan) error {
	// With --json, even an empty plan is applied, so that scripts always get an operation.
	if err := f.review(ctx, s, plan); err != nil || plan.Empty && !s.json {
		return err
	}
	operation, err := s.api.Apply(ctx, plan.ID, client.ApplyRequest{Confirm: f.confirmed})
	if err != nil {
		return err
	}
	return s.follow(ctx, operation)
}

func blocked(plan client.Plan) error {
	if len(plan.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("%s must be put right first; nothing has changed", view.Count(len(plan.Problems), "problem"))
}
