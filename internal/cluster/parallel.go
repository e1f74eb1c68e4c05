package cluster

import (
	"runtime"
	"sync"
)

// inParallel spreads work that only computes over the processors.
func inParallel(count int, do func(index int)) {
	workers := min(runtime.GOMAXPROCS(0), count)
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() {
			for index := worker * count / workers; index < (worker+1)*count/workers; index++ {
				do(index)
			}
		})
	}
	all.Wait()
}
