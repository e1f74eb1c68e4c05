package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

func TestLongListsComeInWindows(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		applied := s.succeed(s.submit(s.plan(shop)))
		steps := func(window client.Filter) (hosts string, total int) {
			timeline, err := s.api.Timeline(s.ctx, applied.ID, client.TimelineQuery{Filter: window})
			check(t, err)
			wantEqual(t, "the counts", timeline.Counts, map[string]int{client.StepDone: len(applied.Steps)})
			wantEqual(t, "the cluster and the actions", fmt.Sprint(timeline.Operation.Cluster, timeline.Actions), "shop[]")
			for _, step := range timeline.Steps.Items {
				hosts += step.Host + " "
			}
			return hosts, timeline.Steps.Total
		}
		all, total := steps(client.Filter{Match: "W"})
		wantEqual(t, "the workers' steps", all, strings.Repeat("w1 ", total/2)+strings.Repeat("w2 ", total/2))
		some, _ := steps(client.Filter{Match: "w", Offset: total/2 - 1, Limit: 2})
		wantEqual(t, "two in the middle", some, "w1 w2 ")
		for _, window := range []client.Filter{{Match: "%"}, {Match: "w_"}, {Match: "\x00\xff"}, {Attention: true}} {
			_, total := steps(window)
			wantEqual(t, fmt.Sprintf("the steps of %#v", window), total, 0)
		}

		summary, err := s.api.Summary(s.ctx, "shop", client.InstanceQuery{Service: "store", Filter: client.Filter{Offset: 1, Limit: 1}})
		check(t, err)
		wantEqual(t, "the instance after the master", fmt.Sprint(summary.Instances.Items[0].Host, " of ", summary.Instances.Total), "w1 of 3")

		s.disconnect("w2")
		s.awaitOnline(false, "w2")
		hosts, err := s.api.FindHosts(s.ctx, client.Filter{Attention: true})
		check(t, err)
		room, err := s.api.RackOverview(s.ctx, "shop", client.Filter{Attention: true})
		check(t, err)
		wantEqual(t, "the trouble", fmt.Sprintln(hosts.Total, hosts.Items[0].Name, room.Hosts.Total, room.Hosts.Items[0].Condition, room.Racks[0].Hosts), "1 w2 1 offline 3\n")
	})
}

func TestASetupAddsToTheNewestVersion(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		const bare = "name: shop\nhosts: [m1]\nservices: {}\n"
		s.given(bare)
		catalog, err := s.api.Catalog(s.ctx)
		check(t, err)
		selection := client.ServiceSelection{ClusterID: s.status().ID}
		for _, item := range catalog.Items {
			if item.ServiceName == "STORE" {
				selection.ServiceIDs = append(selection.ServiceIDs, item.ID)
			}
		}
		chosen, err := s.api.PlanServices(s.ctx, selection)
		check(t, err)
		id := s.succeed(s.api.ApplyStorePlan(s.ctx, chosen.ID)).ID

		choices := client.SetupChoices{Hosts: []client.SetupHosts{{Name: "w[1-2]"}}, Placement: map[string][]string{"store/master": {"w9"}}}
		setup, err := s.api.SaveSetup(s.ctx, id, choices)
		check(t, err)
		wantText(t, fmt.Sprint(setup.Mistakes), "no host w9")
		choices.Placement["store/master"] = []string{"w2"}
		check(t, errorOf(s.api.SaveSetup(s.ctx, id, choices)))
		check(t, errorOf(s.api.SaveClusterFile(s.ctx, "shop", client.SaveFileRequest{Base: 1, File: []byte("# meanwhile\n" + bare)})))

		setup, err = s.api.Setup(s.ctx, id)
		check(t, err)
		wantText(t, setup.File, "# meanwhile")
		plan := s.plan(setup.File)
		again, err := s.api.SavedPlan(s.ctx, plan.ID)
		check(t, err)
		wantEqual(t, "the saved plan's changes", again.Changes, plan.Changes)
		s.succeed(s.submit(plan))
		wantEqual(t, "the master's state", s.instances()["master@w2"].State, client.StateHealthy)
		setup, err = s.api.Setup(s.ctx, id)
		check(t, err)
		wantEqual(t, "whether it is finished", setup.Finished, true)
		wantRefusal(t, errorOf(s.api.Setup(s.ctx, "op-none")), http.StatusNotFound)
	})
}
