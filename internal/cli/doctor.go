package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/doctor"
	"howdah.dev/howdah/packs"
)

func doctorCommand() *cobra.Command {
	options := doctor.Options{Packs: packs.BuiltIn()}
	command := &cobra.Command{
		Use: "doctor [--bundle FILE]", Short: "Check this host, and collect a support bundle", Args: cobra.NoArgs,
		Long: "Check this host's Java, clock, names, limits, ports and disks, and say what to do about each fault.\n" +
			"It needs no server and no agent, and changes nothing. It exits with 1 if there is a problem, and with 0 for warnings.",
		Example: "  sudo howdah doctor --disk /data/1 --disk /data/2\n  sudo howdah doctor --bundle support.tar.gz",
	}
	flags := command.Flags()
	bundle := flags.String("bundle", "", "also write findings, versions, logs and status, without secrets, to this new tar.gz `FILE`")
	flags.StringVar(&options.ConfigDir, "config-dir", doctor.DefaultConfigDir, "where agent.env and server.env are")
	flags.StringVar(&options.DataDir, "data-dir", "", "the agent's directory (default that of agent.env, or "+doctor.DefaultDataDir+")")
	flags.StringVar(&options.ServerDataDir, "server-data-dir", "", "the server's directory (default "+doctor.DefaultServerDataDir+")")
	flags.StringVar(&options.Address, "address", "", "the name or IP by which other hosts reach this one (default the agent's)")
	flags.StringVar(&options.JavaHome, "java-home", "", "the Java runtime to prefer (default the agent's)")
	flags.StringArrayVar(&options.Disks, "disk", nil, "another `directory` that is to hold data")
	flags.IntSliceVar(&options.Ports, "port", nil, "other `ports` that must be free")
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		for _, port := range options.Ports {
			if port < 1 || port > math.MaxUint16 {
				return badInputf("--port %d is not a port: they go from 1 to %d", port, math.MaxUint16)
			}
		}
		// Most hosts have no server at the default address, and that is no fault.
		if s.connection.Token != "" || flags.Changed("server") || os.Getenv("HOWDAH_SERVER") != "" {
			options.API, options.Token = s.api, s.connection.Token
		}
		host := doctor.Open(options)
		report := host.Examine(ctx)
		if err := errors.Join(ctx.Err(), s.print(report, func() { printReport(s.out, report) })); err != nil {
			return err
		}
		if *bundle != "" {
			if err := saveBundle(ctx, s.notice, host, report, *bundle); err != nil {
				return err
			}
		}
		if report.Problems > 0 {
			return fmt.Errorf("this host has %s", view.Count(report.Problems, "problem"))
		}
		s.notice.Line("No problems, and %s.", view.Count(report.Warnings, "warning"))
		return nil
	})
}

func printReport(out view.Printer, report doctor.Report) {
	for _, finding := range report.Findings {
		out.Line("%-8s %-7s %s", finding.Severity, finding.Check, finding.Message)
		if finding.Hint != "" {
			out.Line("%-16s %s", "", finding.Hint)
		}
	}
}

func saveBundle(ctx context.Context, notice view.Printer, host *doctor.Host, report doctor.Report, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return badInputf("cannot create the bundle: %w", err)
	}
	omitted, err := host.WriteBundle(ctx, report, file)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(fmt.Errorf("cannot write the bundle: %w", err), os.Remove(path))
	}
	for _, what := range omitted {
		notice.Line("Left out %s", what)
	}
	notice.Line("Wrote %s. It names hosts, users and paths, so read it before you send it.", path)
	return nil
}
