package client

import (
	"context"
	"net/url"
	"strconv"
)

// Filter chooses a part of a long list. The zero value chooses all of it.
type Filter struct {
	// Match is a text that one of an item's names must contain, in either case.
	Match string
	// Attention keeps only what needs attention.
	Attention bool
	// Limit is 0 for no limit.
	Offset, Limit int
}

func (f Filter) query() url.Values {
	return url.Values{"match": {f.Match}, "attention": {strconv.FormatBool(f.Attention)}, "offset": {strconv.Itoa(f.Offset)}, "limit": {strconv.Itoa(f.Limit)}}
}

// Page is the items in a Filter.
type Page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total" doc:"How many pass the filters, on all pages."`
}

// FindHosts matches names and addresses. A host needs attention if it is offline.
func (c *Client) FindHosts(ctx context.Context, filter Filter) (Page[Host], error) {
	return get[Page[Host]](ctx, c, "/hosts?"+filter.query().Encode())
}

// Host returns one that has joined.
func (c *Client) Host(ctx context.Context, name string) (Host, error) {
	return get[Host](ctx, c, join("hosts", name))
}

// FindAlerts is Alerts within a filter. It matches clusters, services, hosts and summaries, and what is critical needs attention.
func (c *Client) FindAlerts(ctx context.Context, cluster string, filter Filter) (Page[Alert], error) {
	query := filter.query()
	query.Set("cluster", cluster)
	return get[Page[Alert]](ctx, c, "/alerts?"+query.Encode())
}
