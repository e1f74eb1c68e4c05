package doctor

import (
	"context"

	"howdah.dev/howdah/client"
)

const recentOperations = 20

// collectAPI adds the status and the recent operations. It asks for no config, plan, record or token.
func collectAPI(ctx context.Context, api *client.Client, b *bundle) {
	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	hosts, err := api.Hosts(ctx)
	b.add("server/hosts.json", hosts, err)
	clusters, err := api.Clusters(ctx)
	b.add("server/clusters.json", clusters, err)

	operations, err := api.Operations(ctx, client.OperationQuery{Limit: recentOperations})
	for n, listed := range operations {
		if whole, err := api.Operation(ctx, listed.ID); err != nil {
			b.add("the steps of the operation "+listed.ID, nil, err)
		} else {
			operations[n] = whole
		}
		for s := range operations[n].Steps {
			// A command can print anything, and only the host that ran it knows what to look for.
			step := &operations[n].Steps[s]
			if step.Output = ""; step.Failure != nil {
				step.Failure.Details = nil
			}
		}
	}
	b.add("server/operations.json", operations, err)
}
