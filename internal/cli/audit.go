package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

func auditCommand() *cobra.Command {
	const pageSize = 5000
	command := &cobra.Command{Use: "audit", Short: "Show who changed what, or tried to, newest first", Args: cobra.NoArgs}
	var query client.AuditQuery
	flags := command.Flags()
	flags.StringVar(&query.User, "user", "", "only this user's")
	flags.StringVar(&query.Cluster, "cluster", "", "only those about this cluster")
	flags.StringVar(&query.Outcome, "outcome", "", "only done, refused, failed or unknown")
	since := flags.Duration("since", 0, "only those of the last so long, such as 24h")
	most := flags.Int("limit", 50, "the most entries to show, where 0 means all")
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		if *most < 0 || *since < 0 {
			return badInputf("--limit and --since cannot be negative")
		} else if *since > 0 {
			query.Since = time.Now().Add(-*since)
		}
		entries := []client.AuditEntry{}
		for {
			if query.Limit = pageSize; *most > 0 {
				query.Limit = min(*most-len(entries), pageSize)
			}
			page, err := s.api.Audit(ctx, query)
			if err != nil {
				return err
			}
			if entries = append(entries, page...); len(page) < query.Limit || len(entries) == *most {
				break
			}
			query.Before = page[len(page)-1].ID
		}
		return s.print(client.List[client.AuditEntry]{Items: entries}, func() {
			rows := make([][]any, len(entries))
			for i, e := range entries {
				rows[i] = []any{view.Time(e.Time), e.User, e.Address, e.Action, strings.TrimPrefix(e.Target, client.Prefix), e.Outcome, e.Detail}
			}
			s.out.Table("TIME\tUSER\tFROM\tACTION\tTARGET\tOUTCOME\tDETAIL", rows)
		})
	})
}
