package render

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
)

// leastShare is the number of instances that make a renderer of their own worth its making.
const leastShare = 100

// instances renders those of one component. Many are spread over the processors, with the same result.
func (r *renderer) instances(component string) error {
	count := len(r.peers[component])
	parts := max(1, min(runtime.GOMAXPROCS(0), count/leastShare))
	first := len(r.output.Instances)
	r.output.Instances = slices.Grow(r.output.Instances, count)[:first+count]
	rendered := r.output.Instances[first:]

	helpers, failures := make([]*renderer, parts-1), make([]error, parts)
	var all sync.WaitGroup
	for i := range helpers {
		all.Go(func() {
			helpers[i] = newRenderer(r.Input, r.published)
			failures[i+1] = helpers[i].fillPart(component, rendered, i+1, parts)
		})
	}
	failures[0] = r.fillPart(component, rendered, 0, parts)
	all.Wait()
	for _, helper := range helpers {
		maps.Copy(r.output.Files, helper.output.Files)
		for _, conflict := range helper.output.Conflicts {
			r.output.addConflict(conflict)
		}
	}
	return cmp.Or(failures...)
}

func (r *renderer) fillPart(component string, rendered []Instance, part, parts int) (err error) {
	for i := part * len(rendered) / parts; i < (part+1)*len(rendered)/parts; i++ {
		context := r.peers[component][i]
		context.joinAlike()
		if rendered[i], err = context.instance(); err != nil {
			return fmt.Errorf("cannot render %s: %w", context.ref(), err)
		}
	}
	return nil
}
