package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

func operationsCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the newest operations", Args: cobra.NoArgs}
	limit := list.Flags().Int("limit", 20, "how many")
	clientCommand(list, func(ctx context.Context, s *session, _ []string) error {
		operations, err := s.api.Operations(ctx, client.OperationQuery{Limit: *limit})
		if err != nil {
			return err
		}
		return s.print(client.List[client.Operation]{Items: operations}, func() {
			rows := make([][]any, len(operations))
			for i, o := range operations {
				rows[i] = []any{o.ID, o.Title, o.Phase, o.Owner, view.Time(o.CreatedAt)}
			}
			s.out.Table("ID\tOPERATION\tPHASE\tBY\tSTARTED", rows)
		})
	})

	show := operationCommand("show", "Print an operation's steps, and its hooks' receipts and output", func(ctx context.Context, s *session, o client.Operation) error {
		return s.show(ctx, o)
	})
	follow := operationCommand("follow", "Show an operation's progress until it ends", func(ctx context.Context, s *session, o client.Operation) error {
		return s.follow(ctx, o)
	})
	cancel := operationCommand("cancel", "Stop an operation; what it has done stays done", func(ctx context.Context, s *session, o client.Operation) error {
		if _, err := s.api.CancelOperation(ctx, o.ID); err != nil {
			return err
		}
		return s.settle(ctx, o.ID)
	})
	resume := resumeCommand("resume", "Have a paused restart try its step again, and go on", (*client.Client).ResumeOperation)
	return group("operations", "Look at, follow, cancel and recover operations",
		list, show, follow, cancel, resume, recoverCommand(), retryCommand(), resolveCommand())
}

func (s *session) show(ctx context.Context, operation client.Operation) error {
	hooks, err := s.api.HookRuns(ctx, operation.ID)
	if err != nil {
		return err
	}
	both := struct {
		client.Operation
		Hooks []client.HookRun `json:"hooks"`
	}{operation, hooks}
	return s.print(both, func() { s.out.Operation(operation, hooks) })
}

// settle shows an operation once it has come to rest, for a command that did not ask it to succeed.
func (s *session) settle(ctx context.Context, id string) error {
	operation, err := s.api.Follow(ctx, id, nil)
	if err != nil {
		return err
	}
	return s.show(ctx, operation)
}

func operationCommand(verb, short string, run func(context.Context, *session, client.Operation) error) *cobra.Command {
	command := &cobra.Command{Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1)}
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		operation, err := s.operation(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, s, operation)
	})
}

// operation takes an ID, or enough of its beginning to tell it from the other recent ones.
func (s *session) operation(ctx context.Context, id string) (client.Operation, error) {
	const shortest, recent = 6, 1000
	operation, err := s.api.Operation(ctx, id)
	if !client.IsNotFound(err) || len(id) < shortest {
		return operation, err
	}
	listed, _ := s.api.Operations(ctx, client.OperationQuery{Limit: recent}) // without a list, the first answer stands
	if listed = only(listed, func(o client.Operation) bool { return strings.HasPrefix(o.ID, id) }); len(listed) != 1 {
		return operation, err
	}
	return s.api.Operation(ctx, listed[0].ID)
}
