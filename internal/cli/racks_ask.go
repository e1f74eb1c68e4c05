package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/internal/httpapi/rackanswers"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/topology"
)

// subjectFlags name one of the server's clusters, or a foreign one by its masters' web addresses.
type subjectFlags struct {
	*clusterChoice
	foreign  hadoop.Addresses
	user     string
	declared *rackSource
}

func addSubjectFlags(command *cobra.Command) *subjectFlags {
	f := &subjectFlags{clusterChoice: addClusterFlag(command), declared: addRackFileFlag(command, "a topology file with a foreign cluster's true racks")}
	command.Flags().StringSliceVar(&f.foreign.NameNodes, "namenode", nil, "the web `ADDRESS` of each NameNode of a cluster that Howdah does not manage")
	command.Flags().StringSliceVar(&f.foreign.ResourceManagers, "resourcemanager", nil, "the web `ADDRESS` of each of its ResourceManagers")
	command.Flags().StringVar(&f.user, "user", "hdfs", "the `NAME` of its HDFS superuser")
	return f
}

func (f *subjectFlags) isForeign() bool {
	return len(f.foreign.NameNodes)+len(f.foreign.ResourceManagers) > 0
}

// inquire has the server answer about its own cluster, and asks a foreign one's masters from here.
func inquire[Request, Answer any](ctx context.Context, s *session, f *subjectFlags, clusterArgs []string, request Request,
	own func(context.Context, string, Request) (Answer, error), foreign func(context.Context, survey.Subject, Request) (Answer, error),
) (none Answer, err error) {
	switch {
	case f.isForeign() && (f.name != "" || len(clusterArgs) > 0):
		return none, badInputf("name one of the server's clusters, or give a foreign one's addresses, but not both")
	case !f.isForeign() && f.declared.path != "":
		return none, badInputf("--file goes with --namenode or --resourcemanager; the server knows its own clusters' racks")
	case !f.isForeign():
		cluster, err := f.choose(ctx, s, clusterArgs...)
		if err != nil {
			return none, err
		}
		return own(ctx, cluster, request)
	}
	var declared topology.Table
	if f.declared.path != "" {
		file, err := f.declared.read(s)
		if declared = file.Table; err != nil {
			return none, err
		}
	}
	subject, err := hadoop.Discover(ctx, f.foreign, f.user, declared)
	if err != nil {
		return none, err
	}
	return foreign(ctx, subject, request)
}

// withoutRequest fits a question that has no choices to inquire.
func withoutRequest[Subject, Answer any](ask func(context.Context, Subject) (Answer, error)) func(context.Context, Subject, struct{}) (Answer, error) {
	return func(ctx context.Context, subject Subject, _ struct{}) (Answer, error) { return ask(ctx, subject) }
}

func racksAuditCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "audit [CLUSTER]", Short: "Check that Hadoop agrees with the racks, and that they can be lost", Args: cobra.MaximumNArgs(1),
		Example: "  howdah racks audit shop --fix\n  howdah racks audit --namenode nn1:9870,nn2:9870 --resourcemanager rm1:8088 --file racks.csv",
	}
	var wanted client.RackAuditRequest
	var repair client.RackRepairRequest
	subject, consent := addSubjectFlags(command), addApplyFlags(command)
	command.Flags().BoolVar(&wanted.SkipBlocks, "skip-blocks", false, "do not read where blocks lie, which takes a large HDFS minutes")
	fix := command.Flags().Bool("fix", false, "plan to correct the masters' racks and where blocks lie, and carry that out")
	dryRun := command.Flags().Bool("dry-run", false, "with --fix, only show the plan")
	allowUnavailableFlag(command, &repair.AllowUnavailable)
	command.MarkFlagsMutuallyExclusive("fix", "skip-blocks")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		if *fix {
			return fixRacks(ctx, s, subject, args, repair, func(plan client.Plan) error {
				if *dryRun {
					return s.showPlan(plan)
				}
				return consent.carryOut(ctx, s, plan)
			})
		}
		audit, err := inquire(ctx, s, subject, args, wanted, s.api.AuditRacks, rackanswers.Audit)
		if err != nil {
			return err
		}
		if err := s.print(audit, func() { s.out.RackAudit(audit, !subject.isForeign()) }); err != nil {
			return err
		}
		if grave := only(audit.Findings, func(f client.RackFinding) bool { return f.Severity != client.SeverityNote }); len(grave) > 0 {
			return fmt.Errorf("the audit has %s", view.Count(len(grave), "finding"))
		}
		return nil
	})
}

func fixRacks(ctx context.Context, s *session, subject *subjectFlags, args []string, wanted client.RackRepairRequest, take func(client.Plan) error) error {
	if subject.isForeign() || subject.declared.path != "" {
		return badInputf("a foreign cluster is only ever read, so --fix takes neither its addresses nor --file")
	}
	cluster, err := subject.choose(ctx, s, args...)
	if err != nil {
		return err
	}
	plan, err := s.api.PlanRackRepair(ctx, cluster, wanted)
	if err != nil {
		return err
	}
	return take(plan)
}

func limitFlag(command *cobra.Command, limit *int, what string) {
	command.Flags().IntVar(limit, "limit", survey.UsualLimit, "list at most this many "+what)
	command.PreRunE = func(*cobra.Command, []string) error {
		if *limit < 1 {
			return badInputf("--limit must be at least 1")
		}
		return nil
	}
}

func racksWhatIfCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "what-if [CLUSTER] --lose (RACK | HOST)", Short: "Show which files, quorums and capacity a loss would cost", Args: cobra.MaximumNArgs(1),
		Example: "  howdah racks what-if --lose /r2\n  howdah racks what-if shop --lose m1,w07 --json",
	}
	var wanted client.WhatIfRequest
	subject := addSubjectFlags(command)
	command.Flags().StringSliceVar(&wanted.Lose, "lose", nil, "a `RACK` or host to imagine gone; a name can hold *, ? and ranges")
	cobra.CheckErr(command.MarkFlagRequired("lose"))
	limitFlag(command, &wanted.Limit, "files")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		loss, err := inquire(ctx, s, subject, args, wanted, s.api.WhatIf, rackanswers.WhatIf)
		if err != nil {
			return err
		}
		return errors.Join(s.print(loss, func() { s.out.Loss(loss) }), s.incomplete(loss.Gaps))
	})
}

// incomplete keeps an answer with gaps from passing for good news.
func (s *session) incomplete(gaps []string) error {
	for _, gap := range slices.Compact(gaps) {
		s.notice.Line("Warning: %s", gap)
	}
	if len(gaps) > 0 {
		return errors.New("this answer is incomplete")
	}
	return nil
}

func nodesCommand() *cobra.Command {
	command := &cobra.Command{Use: "nodes [CLUSTER]", Short: "List the workers by rack, with their states and health reports", Args: cobra.MaximumNArgs(1)}
	subject := addSubjectFlags(command)
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		nodes, err := inquire(ctx, s, subject, args, struct{}{}, withoutRequest(s.api.Nodes), withoutRequest(rackanswers.Nodes))
		if err != nil {
			return err
		}
		return errors.Join(s.print(nodes, func() { s.out.Nodes(nodes.Items) }), s.incomplete(nodes.Gaps))
	})
}

func racksLocalityCommand() *cobra.Command {
	command := &cobra.Command{Use: "locality [CLUSTER]", Short: "Count YARN's containers by how near they were to their data", Args: cobra.MaximumNArgs(1)}
	subject := addSubjectFlags(command)
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		queues, err := inquire(ctx, s, subject, args, struct{}{}, withoutRequest(s.api.Locality), withoutRequest(rackanswers.Locality))
		if err != nil {
			return err
		}
		return s.print(client.List[client.Locality]{Items: queues}, func() { s.out.Locality(queues) })
	})
}

func racksExplainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain PATH", Short: "Show a file's replicas by rack, and the order in which a host would read them", Args: cobra.ExactArgs(1),
		Example: "  howdah racks explain /data/orders.parquet --from w07",
	}
	var wanted client.ExplainRequest
	subject := addSubjectFlags(command)
	command.Flags().StringVar(&wanted.From, "from", "", "the name or IP of the `HOST` that would read it")
	limitFlag(command, &wanted.Limit, "blocks")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		wanted.Path = args[0]
		file, err := inquire(ctx, s, subject, nil, wanted, s.api.Explain, rackanswers.Explain)
		if err != nil {
			return err
		}
		return s.print(file, func() { s.out.FilePlacement(file) })
	})
}
