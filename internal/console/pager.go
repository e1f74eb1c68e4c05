package console

import (
	"strconv"

	"howdah.dev/howdah/client"
)

const pageSize = 50

// pager says which part of a list is shown, and where the others are.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// window reads the filter and the page of a list from the query.
func (v *visit) window(size int) client.Filter {
	return client.Filter{Match: v.field("q"), Attention: v.ticked("attention"), Offset: int(max(v.number("page")-1, 0)) * size, Limit: size}
}

func (v *visit) pager(w client.Filter, total int) pager {
	p, number := pager{First: min(w.Offset+1, total), Last: min(w.Offset+w.Limit, total), Total: total}, w.Offset/w.Limit+1
	if number > 1 {
		p.Previous = withQuery(v.r.URL.RequestURI(), "page", strconv.Itoa(min(number-1, (total-1)/w.Limit+1)))
	}
	if p.Last < total {
		p.Next = withQuery(v.r.URL.RequestURI(), "page", strconv.Itoa(number+1))
	}
	return p
}

// inWindow is for a list that the API gives whole.
func inWindow[T any](w client.Filter, items []T) []T {
	return items[min(w.Offset, len(items)):min(w.Offset+w.Limit, len(items))]
}
