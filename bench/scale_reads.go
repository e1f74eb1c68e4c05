package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/client"
)

const readers, readsOfEach = 4, 10

// pagedRoutes are what the console, a monitor and a script ask. No answer grows with the hosts.
const pagedRoutes = `
	/summaries /alerts /hosts?limit=50 /hosts?limit=50&match=HOST /hosts?limit=50&attention=true /hosts/HOST
	/clusters/big/summary?service=hdfs&limit=50 /clusters/big/summary?host=HOST /clusters/big/racks/overview?limit=400
	/clusters/big/services/hdfs/config /clusters/big/versions /clusters/big/file /clusters/big/records/hdfs
	/operations /operations/LAST/timeline?limit=50 /operations/LAST/timeline?limit=50&match=HOST METRICS`

// wholeRoutes list every host, instance or step.
const wholeRoutes = `/hosts /clusters/big /operations/LAST`

// read has some clients go through the routes at once, each as fast as it is answered.
func (s *site) read(ctx context.Context) error {
	s.tell("reading")
	newest, err := s.api.Operations(ctx, client.OperationQuery{Limit: 1})
	if err != nil {
		return err
	}
	get := func(route string, turn int) (time.Duration, error) {
		path := strings.NewReplacer("HOST", s.hosts[turn*7919%len(s.hosts)], "LAST", newest[0].ID).Replace(route)
		return s.timeGet(ctx, strings.Replace("/api/howdah/v1"+path, "/api/howdah/v1METRICS", "/metrics", 1))
	}
	routes := strings.Fields(pagedRoutes)
	var lock sync.Mutex
	taken := map[string]times{}
	reporting, stop := context.WithCancel(ctx)
	defer stop()
	go s.keepReporting(reporting)
	var group errgroup.Group
	for reader := range readers {
		group.Go(func() error {
			for turn := range readsOfEach * len(routes) {
				route := routes[(turn+reader*len(routes)/readers)%len(routes)]
				took, err := get(route, turn*readers+reader)
				if err != nil {
					return err
				}
				lock.Lock()
				taken[route] = append(taken[route], took)
				lock.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var all times
	for _, route := range routes {
		all = append(all, taken[route]...)
		log.Printf("  %s: median %.0f ms, at most %.0f ms", route, milliseconds(taken[route].median()), milliseconds(slices.Max(taken[route])))
	}
	slices.Sort(all)
	s.out.gate(fmt.Sprintf("the API's p99, of %d reads by %d clients", len(all), readers), inMilliseconds, milliseconds(all[len(all)*99/100]), slowestRead)
	s.out.note("  their median", inMilliseconds, milliseconds(all[len(all)/2]))
	s.out.note("  the slowest", inMilliseconds, milliseconds(all[len(all)-1]))
	for _, route := range strings.Fields(wholeRoutes) {
		took, err := get(route, 0)
		if err != nil {
			return err
		}
		s.out.note("  not among them, the whole of "+route, inMilliseconds, milliseconds(took))
	}
	return nil
}

// keepReporting has ten hosts a second send a report, so that the server cannot answer from a fleet that stands still.
func (s *site) keepReporting(ctx context.Context) {
	for turn := 0; ctx.Err() == nil; turn++ {
		(*s.simulated[turn%len(s.simulated)].repeat.Load())()
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *server) timeGet(ctx context.Context, path string) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s", path, response.Status)
	}
	return time.Since(began), errors.Join(err, response.Body.Close())
}
