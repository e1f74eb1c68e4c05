package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
)

func allowUnavailableFlag(command *cobra.Command, allow *bool) {
	command.Flags().BoolVar(allow, "allow-unavailable", false, "go ahead although some data, or a quorum, is unavailable for a while")
}

// plannedCommand shows the plan that a command makes, and carries it out with the operator's consent.
func plannedCommand(command *cobra.Command, makePlan func(context.Context, *session, []string) (client.Plan, error)) *cobra.Command {
	consent := addApplyFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "only show the plan")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		plan, err := makePlan(ctx, s, args)
		switch {
		case err != nil:
			return err
		case *dryRun:
			return s.showPlan(plan)
		}
		return consent.carryOut(ctx, s, plan)
	})
}

func restartCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restart CLUSTER[/SERVICE[/COMPONENT]]", Short: "Restart processes; with --rolling, without an outage", Args: cobra.ExactArgs(1),
		Example: "  howdah restart shop --rolling --yes\n  howdah restart shop/hdfs/datanode --rolling --host /r2",
	}
	var wanted client.RestartRequest
	command.Flags().BoolVar(&wanted.Rolling, "rolling", false, "take turns, so that services stay available")
	command.Flags().StringSliceVar(&wanted.Hosts, "host", nil, "only on this `HOST` or rack; a name can hold * and ?")
	allowUnavailableFlag(command, &wanted.AllowUnavailable)
	return plannedCommand(command, func(ctx context.Context, s *session, args []string) (client.Plan, error) {
		target, err := parseTarget(args[0])
		if err != nil {
			return client.Plan{}, err
		}
		var narrowed bool
		if target.Service, wanted.Component, narrowed = strings.Cut(target.Service, "/"); narrowed && (target.Service == "" || wanted.Component == "") {
			return client.Plan{}, badInputf("%q names no component: write CLUSTER/SERVICE/COMPONENT", args[0])
		}
		// It is more likely an unset variable than a wish for every host.
		if command.Flags().Changed("host") && len(wanted.Hosts) == 0 {
			return client.Plan{}, badInputf("--host names no host or rack")
		}
		return s.api.PlanRestart(ctx, target, wanted)
	})
}

func maintenanceCommand() *cobra.Command {
	var wanted client.MaintenanceRequest
	verb := func(name, short string) *cobra.Command {
		command := &cobra.Command{Use: name + " CLUSTER (HOST | RACK)...", Short: short, Args: cobra.MinimumNArgs(2)}
		return plannedCommand(command, func(ctx context.Context, s *session, args []string) (client.Plan, error) {
			cluster, err := parseCluster(args[0])
			if err != nil {
				return client.Plan{}, err
			}
			wanted.Hosts, wanted.End = args[1:], name == "end"
			return s.api.PlanMaintenance(ctx, cluster, wanted)
		})
	}
	start := verb("start", "Prepare services for hosts to go down, and stop alerts and automatic restarts there")
	start.Example = "  howdah maintenance start shop w07 --stop\n  howdah maintenance start shop /r2"
	start.Flags().BoolVar(&wanted.Stop, "stop", false, "also stop what runs there, once leaders have handed over")
	allowUnavailableFlag(start, &wanted.AllowUnavailable)
	return group("maintenance", "Take hosts or racks out of service for a while", start, verb("end", "Start what is down on the hosts, and watch them again"))
}

func upgradeCommand() *cobra.Command {
	finalize := &cobra.Command{Use: "finalize CLUSTER[/SERVICE]", Short: "Give up the way back to the earlier version", Args: cobra.ExactArgs(1)}
	plannedCommand(finalize, func(ctx context.Context, s *session, args []string) (client.Plan, error) {
		target, err := parseTarget(args[0])
		if err != nil {
			return client.Plan{}, err
		}
		return s.api.PlanFinalize(ctx, target)
	})
	return group("upgrade", "Finalise an upgrade, which begins with a new software.version in the cluster file", finalize)
}

func purgeCommand() *cobra.Command {
	command := &cobra.Command{Use: "purge CLUSTER/SERVICE/COMPONENT@HOST...", Short: "Delete the data that removed instances have left on disk", Args: cobra.MinimumNArgs(1)}
	plannedCommand(command, func(ctx context.Context, s *session, args []string) (client.Plan, error) {
		cluster, _, err := parseMember(args[0], "instance", "CLUSTER/SERVICE/COMPONENT@HOST, as `howdah status` lists it")
		if err != nil {
			return client.Plan{}, err
		}
		return s.api.PlanPurge(ctx, cluster, client.PurgeRequest{Names: args})
	})
	command.Flags().Lookup("yes").Usage = "do not ask; to name the data is to confirm its loss"
	return command
}
