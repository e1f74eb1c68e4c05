package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/demo"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/server"
	"howdah.dev/howdah/internal/version"
	"howdah.dev/howdah/packs"
)

func daemonLog() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

func serverCommand() *cobra.Command {
	config := server.Config{Packs: packs.BuiltIn(), PackLimits: mpack.DefaultLimits, Log: daemonLog()}
	var passwordFile string
	config.Ready = func(info server.Info) {
		config.Log.Info("the server is ready", "api", info.URL, "agents", info.AgentAddress, "version", version.String())
		if info.CAFile != "" {
			config.Log.Info("clients need this file as HOWDAH_CA_FILE", "file", info.CAFile)
		}
		if info.GeneratedPassword != "" {
			handOverPassword(config.Log, info.GeneratedPassword, passwordFile)
		}
	}
	command := &cobra.Command{
		Use: "server --data-dir DIR", Short: "Run the server", Args: noSuchCommand,
		Long: "Run the server.\nIts first user is admin, with the password in HOWDAH_ADMIN_PASSWORD or else a generated one that is shown once.",
		RunE: func(command *cobra.Command, _ []string) error {
			if config.PackLimits.Entries < 1 {
				return badInputf("--max-pack-entries must be at least 1")
			}
			config.AdminPassword = os.Getenv("HOWDAH_ADMIN_PASSWORD")
			config.Database = cmp.Or(config.Database, os.Getenv("HOWDAH_DATABASE"))
			return server.Run(command.Context(), config)
		},
	}
	command.PersistentFlags().StringVar(&config.DataDir, "data-dir", "", "where to keep the database and cached software")
	command.PersistentFlags().StringVar(&config.Database, "database", "", "a postgres:// `URL` to use instead of SQLite (default $HOWDAH_DATABASE)")
	cobra.CheckErr(command.MarkPersistentFlagRequired("data-dir"))
	flags := command.Flags()
	flags.StringVar(&config.Listen, "listen", defaultListen, "the API's address: plain HTTP on loopback, otherwise TLS")
	flags.StringVar(&config.AgentListen, "agent-listen", ":8421", "the address that agents dial")
	flags.StringVar(&config.Advertise, "advertise", "", "the `HOST[:PORT]` at which other servers reach --agent-listen (default its IP, or else the host name)")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "the API's certificate, instead of one from the server's own CA")
	flags.StringVar(&config.TLSKey, "tls-key", "", "its key")
	flags.StringSliceVar(&config.TLSNames, "tls-name", nil, "another name for the certificate from the server's own CA")
	command.PersistentFlags().StringVar(&config.SecretsKeyFile, "secrets-key-file", "", "the `FILE` with the key that encrypts secrets, made if need be (default secrets.key in the data directory)")
	flags.StringVar(&passwordFile, "initial-password-file", "", "write the generated password of admin to this `FILE` instead of showing it")
	flags.BoolVar(&config.DeferHooks, "defer-hooks", false, "serve at once, and leave the hooks that wait for a start to a later one")
	flags.StringArrayVar(&config.TrustedKeyFiles, "trusted-key", nil, "a minisign public key `FILE`; given any, every upload must be signed by one of them")
	flags.Var((*sizeFlag)(&config.PackLimits.CompressedBytes), "max-pack-size", "the largest archive of a pack or bundle")
	flags.Var((*sizeFlag)(&config.PackLimits.ExpandedBytes), "max-pack-expanded-size", "the most that it may unpack to")
	flags.IntVar(&config.PackLimits.Entries, "max-pack-entries", config.PackLimits.Entries, "the most entries that it may have")
	addRetentionFlags(command, &config.Retention)
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	addAccessFlags(command, &config.Access)

	command.AddCommand(offlineCommands(&config)...)
	var user string
	reset := &cobra.Command{
		Use: "reset-password --data-dir DIR", Short: "Set a user's password without knowing the old one", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			password, err := askNewPassword(command.Context())
			if err != nil {
				return err
			}
			err = server.ResetPassword(command.Context(), config.DataDir, cmp.Or(config.Database, os.Getenv("HOWDAH_DATABASE")), user, password)
			if err == nil {
				view.Printer{Writer: os.Stderr}.Line("The password of %s has changed, and its logins have ended. API tokens still work.", user)
			}
			return err
		},
	}
	reset.Flags().StringVar(&user, "user", "admin", "the user's name")
	command.AddCommand(reset)
	return command
}

// sizeFlag is a number of bytes, written as in 512MiB.
type sizeFlag int64

func (f *sizeFlag) Set(text string) error {
	const largest = 1 << 50
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > largest {
		return errors.New("write a size such as 512MiB")
	}
	*f = sizeFlag(size)
	return nil
}

func (f *sizeFlag) String() string { return humanize.IBytes(uint64(*f)) }
func (f *sizeFlag) Type() string   { return "SIZE" }

func agentCommand() *cobra.Command {
	config := agent.Config{Version: version.String(), Log: daemonLog(), Capabilities: capabilities}
	command := &cobra.Command{
		Use: "agent --server HOST:PORT --data-dir DIR [--token TOKEN]", Short: "Run a host's agent", Args: cobra.NoArgs,
		Long: "Run a host's agent.\nServices keep running when it ends, and it finds them again when it starts.",
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := filepath.Abs(config.DataDir)
			if err = cmp.Or(err, pack.CheckHostPath(dir)); err != nil {
				return badInputf("cannot use that data directory: %w", err)
			}
			config.Token = cmp.Or(config.Token, os.Getenv("HOWDAH_JOIN_TOKEN"))
			return agent.Run(command.Context(), config)
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&config.Servers, "server", nil, "the server's agent address, or those of several servers, with commas")
	flags.StringVar(&config.Token, "token", "", "a token from 'howdah token create', needed only to join (default $HOWDAH_JOIN_TOKEN)")
	flags.StringVar(&config.DataDir, "data-dir", "", "where to keep software, config and logs, and data unless the cluster file names disks")
	flags.StringVar(&config.Name, "name", "", "the host's name in cluster files (default its host name)")
	flags.StringVar(&config.Address, "address", "", "the name or IP by which other hosts reach this one (default found)")
	flags.StringVar(&config.ExternalAddress, "external-address", "", "the name or IP by which clients outside the cluster's network reach this host, for external listener classes")
	flags.IntVar(&config.MemoryMB, "memory-mb", 0, "the memory that defaults are sized for (default all)")
	flags.StringVar(&config.JavaHome, "java-home", "", "the Java runtime to prefer")
	flags.StringVar(&config.ServiceUser, "service-user", "", "as root, run every service as this user instead of its own")
	cobra.CheckErr(command.MarkFlagRequired("server"))
	cobra.CheckErr(command.MarkFlagRequired("data-dir"))
	command.AddCommand(stopServicesCommand())
	return command
}

func demoCommand() *cobra.Command {
	config := demo.Config{Out: os.Stdout, Progress: os.Stderr}
	command := &cobra.Command{
		Use: "demo", Short: "Run a whole rack-aware Hadoop cluster on this machine", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return demo.Run(command.Context(), config) },
	}
	command.Flags().StringVar(&config.Dir, "dir", demo.DefaultDir(), "where it keeps everything; a second run reuses the data")
	command.Flags().BoolVar(&config.HA, "ha", false, "run three ZooKeeper servers, two NameNodes and two ResourceManagers")
	command.Flags().BoolVar(&config.Check, "check", false, "verify the cluster, stop everything and exit")
	return command
}
