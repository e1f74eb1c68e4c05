package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/client"
)

const (
	hostsInRack  = 40
	viewsInRound = 5
	slowestPage  = 200 // ms
)

var (
	consoleHosts = flag.Int("hosts", 10_000, "how many hosts the suite console simulates")
	consoleStays = flag.Bool("stay", false, "have the suite console print a link, and keep its server up until Ctrl-C")
)

func benchConsole(ctx context.Context, rounds int, out *report) error {
	return withServer(ctx, func(s *server) error {
		api, err := client.New(client.Config{Server: s.url, Token: s.token})
		if err != nil {
			return err
		}
		names := hostNames(*consoleHosts)
		log.Printf("console: %d hosts join", len(names))
		stop, err := s.simulate(ctx, api, names)
		defer stop()
		if err != nil {
			return err
		}
		pages, err := fillSite(ctx, api, names)
		if err != nil {
			return err
		}
		if err := timePages(ctx, api, pages, rounds, out); err != nil || !*consoleStays {
			return err
		}
		link, err := api.ConsoleLink(ctx, time.Hour)
		log.Print(out.text.String(), link)
		<-ctx.Done()
		return err
	})
}

func carryOut(ctx context.Context, api *client.Client, operation client.Operation, err error) (client.Operation, error) {
	for err == nil && !operation.Finished {
		time.Sleep(200 * time.Millisecond)
		var timeline client.Timeline
		timeline, err = api.Timeline(ctx, operation.ID, client.TimelineQuery{Filter: client.Filter{Limit: 1}})
		if operation = timeline.Operation; len(timeline.Stuck) > 0 {
			err = fmt.Errorf("%s: %s", timeline.Stuck[0].Title, timeline.Stuck[0].Failure.Message)
		}
	}
	return operation, err
}

// fillSite puts ZooKeeper, HDFS and YARN on all hosts, and takes the wizard through a second cluster of them all. It returns every page.
func fillSite(ctx context.Context, api *client.Client, names []string) ([]string, error) {
	file, choices := siteFile(names), client.SetupChoices{Name: "second", Hosts: inRacks(names)}
	log.Print("console: planning")
	plan, err := api.Plan(ctx, []byte(file))
	if err != nil {
		return nil, err
	}
	log.Print("console: applying")
	applied, err := api.Apply(ctx, plan.ID, client.ApplyRequest{})
	if applied, err = carryOut(ctx, api, applied, err); err != nil {
		return nil, err
	}
	log.Print("console: editing")
	edit := client.EditRequest{Base: 1, Values: []client.ValueEdit{{Name: "hdfs-env/datanode_heap_mb", Value: new("4000")}}}
	_, edited := api.EditConfig(ctx, client.Target{Cluster: "big", Service: "hdfs"}, edit)
	_, surveyed := api.Nodes(ctx, "big")
	catalog, listed := api.Catalog(ctx)
	if err := errors.Join(edited, surveyed, listed); err != nil {
		return nil, err
	}
	var selection client.ServiceSelection
	for _, item := range catalog.Items {
		if item.ServiceName == "YARN" {
			selection.ServiceIDs = append(selection.ServiceIDs, item.ID)
		}
	}
	storePlan, err := api.PlanServices(ctx, selection)
	if err != nil {
		return nil, err
	}
	enabled, err := api.ApplyStorePlan(ctx, storePlan.ID)
	if enabled, err = carryOut(ctx, api, enabled, err); err == nil {
		_, err = api.SaveSetup(ctx, enabled.ID, choices)
	}
	last := names[len(names)-1]
	return strings.Fields(strings.NewReplacer("BIG", "/clusters/big", "HDFS", "/clusters/big/services/hdfs", "SETUP", "/setup/"+enabled.ID, "APPLY", "/operations/"+applied.ID, "LAST", last).Replace(`
		/ /alerts /clusters BIG BIG/racks BIG/racks?colour=storage BIG/racks/move BIG/racks/loss?lose=/r000 BIG/nodes BIG/nodes?q=LAST BIG/file BIG/history BIG/drift BIG/stop
		HDFS HDFS?page=100 HDFS/config HDFS/config/file?name=hdfs-env/java_options HDFS/groups HDFS/history HDFS/diff HDFS/rollback?to=1 HDFS/restart HDFS/log?component=datanode&host=LAST
		/hosts /hosts/LAST /plans/` + plan.ID + ` /operations APPLY APPLY?page=150 APPLY?q=LAST
		/store /store/upload /store/plans/` + storePlan.ID + ` /store/packs /store/packs/hdfs/1.1.0 /store/snapshots
		SETUP/hosts SETUP/racks SETUP/placement SETUP/config /discovery /discovery/big/hdfs`)), err
}

func timePages(ctx context.Context, api *client.Client, pages []string, rounds int, out *report) error {
	jar, _ := cookiejar.New(nil) // it fails only for options
	browser := &http.Client{Jar: jar}
	view := func(url string) (time.Duration, error) {
		began := time.Now()
		response, err := browser.Get(url)
		if err != nil {
			return 0, err
		}
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK || response.Request.URL.Path == "/login" {
			err = fmt.Errorf("%s answers %s:\n%s", url, response.Status, body)
		}
		return time.Since(began), errors.Join(err, response.Body.Close())
	}
	link, err := api.ConsoleLink(ctx, time.Minute)
	if err != nil {
		return err
	}
	first, err := view(link)
	if err != nil {
		return err
	}
	taken := map[string]times{}
	for range rounds * viewsInRound {
		for _, page := range pages {
			took, err := view(api.Server() + page)
			if taken[page] = append(taken[page], took); err != nil {
				return errors.Join(err, ctx.Err())
			}
		}
	}
	out.heading("The console's pages, with %d hosts that each run a DataNode and a NodeManager", *consoleHosts)
	var all times
	for _, page := range pages {
		all = append(all, taken[page]...)
		out.gate(fmt.Sprintf("%.52s", shortIDs(page)), inMilliseconds, milliseconds(taken[page].median()), slowestPage)
	}
	slices.Sort(all)
	out.note("the 99th percentile of all those views", inMilliseconds, milliseconds(all[len(all)*99/100]))
	out.note("the slowest of them", inMilliseconds, milliseconds(all[len(all)-1]))
	out.note("the first view after a saved edit", inMilliseconds, milliseconds(first))
	return nil
}

func shortIDs(page string) string {
	parts := strings.Split(page, "/")
	for i, part := range parts {
		if id, query, has := strings.Cut(part, "?"); strings.HasPrefix(id, "op-") || strings.Count(id, "-") == 4 {
			if parts[i] = "ID"; has {
				parts[i] += "?" + query
			}
		}
	}
	return strings.Join(parts, "/")
}
