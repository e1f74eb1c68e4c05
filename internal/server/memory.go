package server

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	calmPeriod = 2 * time.Second
	// calmAllocation is more than the pings of 10,000 agents allocate in that time.
	calmAllocation = 16 << 20
	leastReleased  = 32 << 20
)

// releaseMemory gives back what a large plan or a login has left behind, once the server is calm again.
// A calm server allocates so little that the runtime would hold on to it for many minutes.
func releaseMemory(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atLastLook, atLastRelease uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(calmPeriod):
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if allocated-atLastLook < calmAllocation && allocated-atLastRelease > max(leastReleased, live/2) {
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastLook = allocated
	}
}
