// Package cli is the howdah command. Data goes to standard output and progress to
// standard error. It exits with 0 when done, 1 on failure, 2 on bad usage or input, and 3
// when an operation waits for a restart of the server. `howdah run` exits as its program did.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/backup"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/server"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/version"
)

const (
	exitFailed         = 1
	exitBadInput       = 2
	exitWaitingRestart = 3
)

// badInput marks an error as the user's.
type badInput struct{ error }

func (b badInput) Unwrap() error { return b.error }

func badInputf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// waitingRestart marks the error of an operation that a restart of the server will finish.
type waitingRestart struct{ error }

// Main runs the command in os.Args, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// Whatever fails before a command's own code runs is a matter of usage.
	understood := false
	root := newRoot()
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ran := errors.AsType[programStatus](err); ran {
		return int(status)
	}
	out := view.Printer{Writer: os.Stderr}
	out.Line("howdah: %v%s", err, advice(command, err))
	if !understood {
		out.Line("Usage: %s\nMore: %s --help", command.UseLine(), command.CommandPath())
	}
	switch {
	case !understood || isBadInput(err):
		return exitBadInput
	case errors.As(err, &waitingRestart{}):
		return exitWaitingRestart
	}
	return exitFailed
}

func isBadInput(err error) bool {
	refusal, refused := errors.AsType[*client.Error](err)
	if !refused {
		return errors.As(err, &badInput{}) || errors.Is(err, client.ErrNotText) || errors.Is(err, auth.ErrInvalid) ||
			errors.Is(err, survey.ErrBadQuestion) || errors.Is(err, server.ErrDatabaseURL) || errors.Is(err, backup.ErrUnusable)
	}
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

func newRoot() *cobra.Command {
	root := group("howdah", "Install and run ZooKeeper, HDFS and YARN from one file")
	root.Version, root.SilenceErrors, root.SilenceUsage = version.String(), true, true
	// A flag is not to blame when the command before it is misspelled.
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command.HasSubCommands() {
			return cmp.Or(noSuchCommand(command, command.Flags().Args()), err)
		}
		return err
	})
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	add("Run Howdah", demoCommand(), serverCommand(), serversCommand(), backupCommand(), agentCommand(), doctorCommand())
	add("Clusters", planCommand(), applyCommand(), statusCommand(), alertsCommand(), logsCommand(),
		startCommand(), stopCommand(), restartCommand(), checkCommand(), commandCommand(),
		maintenanceCommand(), upgradeCommand(), purgeCommand(), operationsCommand())
	add("Racks", racksCommand(), nodesCommand())
	add("Config and discovery", configCommand(), exportCommand(), importCommand(), secretCommand(), discoveryCommand(), runCommand())
	add("Packs", storeCommand(), packCommand(), softwareCommand())
	add("Hosts and access", hostsCommand(), consoleCommand(), loginCommand(), passwordCommand(), tokenCommand(), userCommand(), auditCommand())
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		view.Printer{Writer: os.Stdout}.Line("howdah version %s", root.Version)
	}})
	return root
}

// group is a command that only has others below it.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name + " COMMAND", Short: short, Args: noSuchCommand, RunE: func(command *cobra.Command, _ []string) error {
		return command.Help()
	}}
	parent.AddCommand(commands...)
	return parent
}

func noSuchCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, below := range command.Commands() {
		names = append(names, below.Name())
	}
	return fmt.Errorf("unknown command %q%s", args[0], suggest.Hint(args[0], names))
}

// session is what a client command works with.
type session struct {
	api         *client.Client
	connection  connection
	json        bool
	out, notice view.Printer
}

// clientCommand gives a command the flags that choose a server, and --json.
func clientCommand(command *cobra.Command, run func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	s := &session{out: view.Printer{Writer: os.Stdout}, notice: view.Printer{Writer: os.Stderr}}
	s.connection.addFlags(command)
	command.Flags().BoolVar(&s.json, "json", false, "print JSON")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if s.api, err = s.connection.open(); err != nil {
			return badInput{err}
		}
		return run(command.Context(), s, args)
	}
	return command
}

// print writes data as JSON if that was asked for, and otherwise calls forPeople.
func (s *session) print(data any, forPeople func()) error {
	if !s.json {
		forPeople()
		return nil
	}
	return view.JSON(os.Stdout, data)
}

// printExactly is print for a text that people put in files.
func (s *session) printExactly(data any, text string) error {
	if s.json {
		return view.JSON(os.Stdout, data)
	}
	return view.Exactly(os.Stdout, text)
}

// aside prints what is data for a person, and only a remark beside JSON.
func (s *session) aside() view.Printer {
	if s.json {
		return s.notice
	}
	return s.out
}

// done ends a command that has no data to print. Scripts still get a JSON document.
func (s *session) done(format string, args ...any) error {
	s.notice.Line(format, args...)
	return s.print(struct{}{}, func() {})
}

// follow is watch for a command whose result is the operation.
func (s *session) follow(ctx context.Context, operation client.Operation) error {
	ended, err := s.watch(ctx, operation)
	if err == nil && ended.Kind == client.KindStore {
		s.suggestNext(ctx, ended)
	}
	if ended.Finished || ended.NeedsOperator {
		err = errors.Join(err, s.print(ended, func() {}))
	}
	return err
}

// watch shows an operation's progress until it ends or needs an operator.
func (s *session) watch(ctx context.Context, operation client.Operation) (client.Operation, error) {
	return s.watchWith(ctx, operation, view.Follow)
}

type followFunc func(ctx context.Context, api *client.Client, id string, to io.Writer) (client.Operation, error)

func (s *session) watchWith(ctx context.Context, operation client.Operation, follow followFunc) (client.Operation, error) {
	s.notice.Line("Operation %s: %s", operation.ID, operation.Title)
	ended, err := follow(ctx, s.api, operation.ID, os.Stderr)
	switch {
	case ctx.Err() != nil:
		return operation, fmt.Errorf("the operation goes on; `howdah operations follow %[1]s` shows it, and `howdah operations cancel %[1]s` stops it", operation.ID)
	case ended.Phase == client.PhaseWaitingRestart:
		return ended, waitingRestart{err}
	}
	return ended, err
}
