package httpapi

import (
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/lease"
)

func (a *api) serverRoutes() {
	answer(a, route("list-servers", "GET /servers", "List the servers"), func(ctx context.Context, _ *struct{}) (client.List[client.ServerStatus], error) {
		servers, err := a.Servers(ctx)
		return listOf(servers, toServer), err
	})
}

func toServer(s lease.Server) client.ServerStatus {
	return client.ServerStatus{
		ID: s.ID, Host: s.Host, DataDir: s.DataDir, URL: s.URL, AgentAddress: s.Address, Version: s.Version,
		Online: s.Online, Coordinator: s.Coordinator, StartedAt: s.StartedAt, LastSeen: s.SeenAt,
	}
}
