package cli

import (
	"context"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

func serversCommand() *cobra.Command {
	command := &cobra.Command{Use: "servers", Short: "List the servers, and say which one coordinates", Args: cobra.NoArgs}
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		servers, err := s.api.Servers(ctx)
		if err != nil {
			return err
		}
		return s.print(client.List[client.ServerStatus]{Items: servers}, func() {
			rows := make([][]any, len(servers))
			for i, server := range servers {
				state := "online"
				if server.Coordinator {
					state = "coordinator"
				} else if !server.Online {
					state = "offline, last seen " + view.Time(server.LastSeen)
				}
				rows[i] = []any{server.Host, state, server.URL, server.AgentAddress, server.Version, view.Time(server.StartedAt)}
			}
			s.out.Table("HOST\tSTATE\tAPI\tAGENTS\tVERSION\tSTARTED", rows)
		})
	})
}
