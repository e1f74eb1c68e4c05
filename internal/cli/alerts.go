package cli

import (
	"context"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
)

func alertsCommand() *cobra.Command {
	command := &cobra.Command{Use: "alerts [CLUSTER]", Short: "List what is wrong, and what to do about it", Args: cobra.MaximumNArgs(1)}
	return clientCommand(command, func(ctx context.Context, s *session, args []string) (err error) {
		cluster := ""
		if len(args) == 1 {
			if cluster, err = parseCluster(args[0]); err != nil {
				return err
			}
		}
		alerts, err := s.api.Alerts(ctx, cluster)
		if err != nil {
			return err
		}
		return s.print(client.List[client.Alert]{Items: alerts}, func() { s.out.Alerts(alerts) })
	})
}
