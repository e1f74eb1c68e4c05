package httpapi

import (
	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/window"
)

// InWindow is the part of an input that chooses some of a long list.
type InWindow struct {
	Match     string `query:"match" doc:"A text that one of an item's names must contain, in either case."`
	Attention bool   `query:"attention" doc:"Only what needs attention."`
	Offset    int    `query:"offset" minimum:"0"`
	Limit     int    `query:"limit" minimum:"0" doc:"All unless given."`
}

func (w InWindow) window() window.Window { return window.Window(w) }

func pageOf[From, To any](page window.Page[From], convert func(From) To) client.Page[To] {
	return client.Page[To]{Items: each(page.Items, convert), Total: page.Total}
}
