package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/topology/rackfile"
)

func racksCommand() *cobra.Command {
	return group("racks", "Import, move and export racks, and check that Hadoop agrees with them",
		racksCheckCommand(), racksResolveCommand(), racksImportCommand(), racksExportCommand(), racksMoveCommand(),
		racksAuditCommand(), racksWhatIfCommand(), racksLocalityCommand(), racksExplainCommand())
}

// clusterChoice is the cluster that a command is about.
type clusterChoice struct{ name string }

func addClusterFlag(command *cobra.Command) *clusterChoice {
	choice := &clusterChoice{}
	command.Flags().StringVarP(&choice.name, "cluster", "c", "", "the cluster's `NAME`, if the server has several")
	return choice
}

// choose takes the flag, or an argument, or else the only cluster that there is.
func (c *clusterChoice) choose(ctx context.Context, s *session, args ...string) (string, error) {
	if c.name != "" {
		args = append(args, c.name)
	}
	if args = slices.Compact(args); len(args) > 1 {
		return "", badInputf("name one cluster, not %s", strings.Join(args, " and "))
	} else if len(args) == 1 {
		return parseCluster(args[0])
	}
	clusters, err := s.api.Clusters(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	switch len(names) {
	case 0:
		return "", badInputf("the server has no cluster yet; `howdah apply -f FILE` makes one")
	case 1:
		return names[0], nil
	}
	return "", badInputf("name the cluster with --cluster: there are %s", strings.Join(names, ", "))
}

func racksMoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "move HOST... RACK", Short: "Put hosts in another rack, and repair where blocks lie", Args: cobra.MinimumNArgs(2),
		Example: "  howdah racks move w07 w08 /r3 --dry-run\n  howdah racks move 'w[11-20]' /r4 --yes\n  howdah racks move /r2 /row2-a    # rename a rack",
	}
	var wanted client.RackMoveRequest
	choice := addClusterFlag(command)
	noteFlag(command, &wanted.Note)
	allowUnavailableFlag(command, &wanted.AllowUnavailable)
	return plannedCommand(command, func(ctx context.Context, s *session, args []string) (client.Plan, error) {
		cluster, err := choice.choose(ctx, s)
		if err != nil {
			return client.Plan{}, err
		}
		wanted.Hosts, wanted.Rack = args[:len(args)-1], args[len(args)-1]
		return s.api.PlanRackMove(ctx, cluster, wanted)
	})
}

func racksImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import (FILE | --script PROGRAM)", Short: "Take a topology file's racks into a cluster, and move the hosts that it places elsewhere",
		Example: "  howdah racks import topology_mappings.data --dry-run\n  howdah racks import --script /etc/hadoop/conf/topology.py",
	}
	var wanted client.RackImportRequest
	choice, source := addClusterFlag(command), addRackFileOptions(command)
	script := command.Flags().String("script", "", "run this topology `PROGRAM` here, and ask it about each of the cluster's hosts")
	command.Flags().BoolVar(&wanted.Replace, "replace", false, "keep no rack that the file does not give")
	noteFlag(command, &wanted.Note)
	allowUnavailableFlag(command, &wanted.AllowUnavailable)
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || (len(args) == 1) == (*script != "") {
			return errors.New("name one topology file, or a script with --script")
		}
		return nil
	}
	return plannedCommand(command, func(ctx context.Context, s *session, args []string) (_ client.Plan, err error) {
		var file rackfile.File
		if len(args) == 1 {
			source.path = args[0]
			if file, err = source.read(s); err != nil {
				return client.Plan{}, err
			}
		}
		cluster, err := choice.choose(ctx, s)
		if err == nil && *script != "" {
			file, err = askScript(ctx, s, cluster, *script)
		}
		if err != nil {
			return client.Plan{}, err
		}
		wanted.Table = file.Table
		return s.api.PlanRackImport(ctx, cluster, wanted)
	})
}

func askScript(ctx context.Context, s *session, cluster, script string) (rackfile.File, error) {
	inventory, err := s.api.Racks(ctx, cluster)
	if err != nil {
		return rackfile.File{}, err
	}
	var hosts []rackfile.Host
	for _, host := range inventory.Hosts {
		hosts = append(hosts, rackfile.Host{Name: host.Name, Aliases: host.Aliases})
	}
	file, err := rackfile.AskScript(ctx, script, hosts)
	if err != nil {
		return file, badInput{fmt.Errorf("%w; nothing has changed", err)}
	}
	s.tellNotes(file)
	return file, nil
}
