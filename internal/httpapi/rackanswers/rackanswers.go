// Package rackanswers puts questions about racks to a cluster, and gives the answers in the API's
// types. The server uses it for its own clusters, and the CLI for foreign ones.
package rackanswers

import (
	"cmp"
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/survey"
)

// each converts a list, and never returns nil, so that JSON has [] and not null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, 0, len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func texts(items []string) []string { return append([]string{}, items...) }

// Audit is client.AuditRacks.
func Audit(ctx context.Context, subject survey.Subject, wanted client.RackAuditRequest) (client.RackAudit, error) {
	audit := survey.AuditOf(ctx, subject, !wanted.SkipBlocks)
	return client.RackAudit{
		Masters: texts(audit.Masters), Placement: (*client.BlockPlacement)(audit.Placement),
		Hosts:    each(audit.Hosts, func(h survey.HostRacks) client.AuditedHost { return client.AuditedHost(h) }),
		Findings: each(audit.Findings, func(f survey.Finding) client.RackFinding { return client.RackFinding(f) }),
	}, ctx.Err()
}

// WhatIf is client.WhatIf.
func WhatIf(ctx context.Context, subject survey.Subject, wanted client.WhatIfRequest) (client.Loss, error) {
	outcome, err := survey.WhatIf(ctx, subject, wanted.Lose, cmp.Or(wanted.Limit, survey.UsualLimit))
	if outcome.Files != nil {
		outcome.Files.Names = texts(outcome.Files.Names)
	}
	return client.Loss{
		Hosts: outcome.Hosts, Files: (*client.LostFiles)(outcome.Files), Gaps: texts(outcome.Gaps),
		Components: each(outcome.Groups, func(g survey.GroupOutcome) client.ComponentLoss { return client.ComponentLoss(g) }),
		Capacity:   each(outcome.Capacity, func(c survey.Capacity) client.Capacity { return client.Capacity(c) }),
	}, err
}

// Nodes is client.Nodes.
func Nodes(ctx context.Context, subject survey.Subject) (client.Nodes, error) {
	nodes, gaps := survey.NodesOf(ctx, subject)
	return client.Nodes{Gaps: texts(gaps), Items: each(nodes, func(n survey.Node) client.Node {
		return client.Node{Host: n.Host, Rack: n.Rack, Workers: each(n.Workers, Worker)}
	})}, ctx.Err()
}

// Worker gives a master's word on a host.
func Worker(w survey.NodeWorker) client.NodeWorker {
	return client.NodeWorker{Service: w.Service, State: w.State, Rack: w.Rack, Health: w.Health, Usage: Usages(w.Usage)}
}

// Usages gives what workers have and use.
func Usages(all []survey.Usage) []client.Usage {
	return each(all, func(u survey.Usage) client.Usage { return client.Usage(u) })
}

// Locality is client.Locality.
func Locality(ctx context.Context, subject survey.Subject) ([]client.Locality, error) {
	queues, err := survey.LocalityOf(ctx, subject)
	return each(queues, func(l survey.Locality) client.Locality { return client.Locality(l) }), err
}

// Explain is client.Explain.
func Explain(ctx context.Context, subject survey.Subject, wanted client.ExplainRequest) (client.FilePlacement, error) {
	file, err := survey.Explain(ctx, subject, wanted.Path, wanted.From, cmp.Or(wanted.Limit, survey.UsualLimit))
	return client.FilePlacement{
		Path: file.Path, Coding: file.Coding, Reader: file.Reader, ReaderRack: file.ReaderRack, Omitted: file.Omitted,
		Blocks: each(file.Blocks, func(b survey.Block) client.PlacedBlock {
			return client.PlacedBlock{Offset: b.Offset, Length: b.Length, Replicas: each(b.Replicas, func(r survey.Replica) client.Replica { return client.Replica(r) })}
		}),
	}, err
}
