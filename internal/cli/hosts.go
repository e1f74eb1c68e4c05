package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

func hostsCommand() *cobra.Command {
	hosts := clientCommand(&cobra.Command{Use: "hosts", Short: "List the hosts that have joined", Args: noSuchCommand}, listHosts)
	list := clientCommand(&cobra.Command{Use: "list", Short: hosts.Short, Args: cobra.NoArgs}, listHosts)
	remove := &cobra.Command{Use: "remove NAME", Short: "Forget a host, and refuse its agent from now on", Args: cobra.ExactArgs(1)}
	hosts.AddCommand(list, clientCommand(remove, func(ctx context.Context, s *session, args []string) error {
		if err := s.api.RemoveHost(ctx, args[0]); err != nil {
			return err
		}
		return s.done("Removed the host %s. Nothing on it was stopped or deleted.", args[0])
	}))
	revoke := &cobra.Command{Use: "revoke NAME", Short: "Refuse a host's certificate and cut its connection, but keep it in its clusters", Args: cobra.ExactArgs(1)}
	hosts.AddCommand(clientCommand(revoke, func(ctx context.Context, s *session, args []string) error {
		if err := s.api.RevokeHost(ctx, args[0]); err != nil {
			return err
		}
		return s.done("Revoked the certificate of %s. Its services keep running, and `howdah token create --host %[1]s` lets it join again.", args[0])
	}))
	return hosts
}

func listHosts(ctx context.Context, s *session, _ []string) error {
	hosts, err := s.api.Hosts(ctx)
	if err != nil {
		return err
	}
	return s.print(client.List[client.Host]{Items: hosts}, func() {
		if len(hosts) == 0 {
			s.notice.Line("No host has joined yet. Start `howdah agent` on each, with a token from `howdah token create`.")
			return
		}
		rows := make([][]any, len(hosts))
		for i, host := range hosts {
			agent := "online"
			if !host.Online {
				agent = "offline, last seen " + view.Time(host.LastSeen)
			}
			java := "none"
			if len(host.Java) > 0 {
				java = strings.Trim(fmt.Sprint(host.Java), "[]")
			}
			if host.ExternalAddress != "" {
				host.Address += ", external " + host.ExternalAddress
			}
			rows[i] = []any{host.Name, agent, host.Address, host.CPUs, humanize.IBytes(uint64(host.MemoryMB) << 20), java, strings.Join(host.Clusters, ",")}
		}
		s.out.Table("NAME\tAGENT\tADDRESS\tCPUS\tMEMORY\tJAVA\tCLUSTERS", rows)
	})
}
