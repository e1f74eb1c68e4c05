package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/local/statefile"
)

// handOverPassword keeps a generated password out of the server's output if it is given a
// file, since under systemd that output stays in the journal.
func handOverPassword(log *slog.Logger, password, file string) {
	if file == "" {
		view.Printer{Writer: os.Stdout}.Line("The password of admin, shown only this once, is: %s", password)
	} else if err := statefile.Write(file, []byte(password+"\n")); err != nil {
		log.Error("cannot save the generated password of admin; set one with `howdah server reset-password`", "error", err)
	} else {
		log.Info("the password of admin is in a file; change it, and delete the file", "file", file)
	}
}

func stopServicesCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "stop-services --data-dir DIR", Short: "Stop this host's services until its agent starts again", Args: cobra.NoArgs,
		Long: "Stop this host's services until its agent starts again.\nIt is for a shutdown, asks no server, and refuses while the agent runs.",
	}
	dataDir := command.Flags().String("data-dir", "", "the agent's directory")
	cobra.CheckErr(command.MarkFlagRequired("data-dir"))
	command.RunE = func(command *cobra.Command, _ []string) error {
		return agent.StopServices(command.Context(), *dataDir, daemonLog())
	}
	return command
}
