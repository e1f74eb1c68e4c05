// Package window picks a part of a list that is too long to show.
package window

import "strings"

// Window says which items to keep. The zero value keeps all.
type Window struct {
	// Match is a text that one of an item's names must contain, in either case.
	Match string
	// Attention keeps only what needs attention.
	Attention bool
	// Limit is 0 for no limit.
	Offset, Limit int
}

// Admits reports whether an item passes the filters.
func (w Window) Admits(troubled bool, names ...string) bool {
	if w.Attention && !troubled {
		return false
	}
	if w.Match == "" {
		return true
	}
	wanted := strings.ToLower(w.Match)
	for _, name := range names {
		if strings.Contains(strings.ToLower(name), wanted) {
			return true
		}
	}
	return false
}

// Page is some of the items that passed, of which there are Total.
type Page[T any] struct {
	Items []T
	Total int
}

// Add counts an item that has passed, and keeps it if it lies in the window.
func (p *Page[T]) Add(w Window, item T) {
	if p.Total >= w.Offset && (w.Limit == 0 || len(p.Items) < w.Limit) {
		p.Items = append(p.Items, item)
	}
	p.Total++
}
