package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/window"
	"howdah.dev/howdah/internal/wire"
)

type byHost struct {
	Host string `path:"host"`
}

func (a *api) hostRoutes() {
	answer(a, route("list-hosts", "GET /hosts", "List the hosts that have joined"), func(_ context.Context, in *InWindow) (client.Page[client.Host], error) {
		var page window.Page[fleet.Host]
		names, hosts := a.Fleet.InOrder()
		for _, name := range names {
			if host := hosts[name]; in.window().Admits(!host.Online, name, host.Facts.Address) {
				page.Add(in.window(), host)
			}
		}
		return pageOf(page, toHost), nil
	})

	answer(a, route("get-host", "GET /hosts/{host}", "Get a host"), func(_ context.Context, in *byHost) (client.Host, error) {
		host, joined := a.Fleet.Host(in.Host)
		if !joined {
			return client.Host{}, plainRefusal(http.StatusNotFound, fmt.Sprintf("no host named %q has joined", in.Host))
		}
		return toHost(host), nil
	})

	perform(a, route("remove-host", "DELETE /hosts/{host}", "Forget a host"), func(ctx context.Context, in *byHost) error {
		return a.Clusters.RemoveHost(ctx, in.Host)
	})
}

func toHost(h fleet.Host) client.Host {
	clusters := each(h.Instances, func(instance wire.InstanceStatus) string { return instance.Cluster })
	slices.Sort(clusters)
	return client.Host{
		Name: h.Name, Online: h.Online, LastSeen: h.LastSeen, AgentVersion: h.Version,
		Address: h.Facts.Address, ExternalAddress: orZero(h.Facts.External).Address, OS: h.Facts.OS, CPUs: h.Facts.CPUs, MemoryMB: h.Facts.MemoryMB, DataDir: h.Facts.DataDir,
		Java:     each(h.Facts.Java, func(java wire.Java) int { return java.Major }),
		Clusters: slices.Compact(clusters),
	}
}
