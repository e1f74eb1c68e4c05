package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

const (
	hostsInPicture = 1000
	// mostNamed is how many hosts fit in the picture with their names.
	mostNamed = 120
)

// colourings gives the resource behind each way to colour the room, other than by health.
var colourings = map[string]string{"storage": client.ResourceStorage, "load": client.ResourceMemory}

func (c *console) rackRoutes() {
	c.form(targetRoots[0]+"/racks", showRoom, actOnRoom)
	c.form(targetRoots[0]+"/racks/move", showMove, planMove)
	c.page(targetRoots[0]+"/racks/loss", showLoss)
	c.page(targetRoots[0]+"/nodes", showNodes)
}

type column struct {
	client.RackSummary
	Tiles []tile
}

// tile is a host in the picture.
type tile struct {
	Name, Class, Figure string
	Components          []string
	// Dispute says where the masters have it, if that is elsewhere.
	Dispute string
}

func (v *visit) tile(host client.RackOverviewHost, resource string) tile {
	t := tile{Name: host.Name}
	for _, key := range host.Components {
		// "server" alone would not say of what.
		if service, component, _ := strings.Cut(key, "/"); component == "server" {
			t.Components = append(t.Components, service)
		} else {
			t.Components = append(t.Components, component)
		}
	}
	if resource == "" {
		condition := v.label(host.Condition)
		t.Class, t.Figure = condition.Tone, string(condition.Text)
	} else {
		t.Class, t.Figure = plain, "–"
	}
	for _, worker := range host.Workers {
		if at := slices.IndexFunc(worker.Usage, func(usage client.Usage) bool { return usage.Resource == resource }); at >= 0 {
			used := percent(worker.Usage[at])
			t.Class, t.Figure = fmt.Sprint("heat-", min(used/20, 4)), fmt.Sprint(used, "%")
		}
		if host.Disputed && cmp.Or(worker.Rack, host.Rack) != host.Rack {
			t.Dispute = cmp.Or(t.Dispute, v.t("%s has it in %s", worker.Service, worker.Rack))
		}
	}
	return t
}

func showRoom(v *visit) error {
	window := v.window(hostsInPicture)
	room, err := v.api.RackOverview(v.ctx, v.target().Cluster, window)
	if err != nil {
		return err
	}
	resource, racks, disputed := colourings[v.field("colour")], map[string]client.RackSummary{}, 0
	for _, rack := range room.Racks {
		racks[rack.Name], disputed = rack, disputed+rack.Disputed
	}
	var columns []column
	for _, host := range room.Hosts.Items {
		if len(columns) == 0 || columns[len(columns)-1].Name != host.Rack {
			columns = append(columns, column{RackSummary: racks[host.Rack]})
		}
		last := &columns[len(columns)-1]
		last.Tiles = append(last.Tiles, v.tile(host, resource))
	}
	p := v.targetPage("/racks", map[string]any{
		"Room": room, "Columns": columns, "Disputed": disputed, "Heat": resource != "", "Dense": len(room.Hosts.Items) > mostNamed,
		"Path": targetPath(v.target()), "Pager": v.pager(window, room.Hosts.Total),
	})
	p.Live = true
	return v.show("room", p)
}

func actOnRoom(v *visit) error {
	if v.field("do") == "repair" {
		return v.review(v.api.PlanRackRepair(v.ctx, v.target().Cluster, client.RackRepairRequest{}))
	}
	if _, err := v.api.Nodes(v.ctx, v.target().Cluster); err != nil {
		return err
	}
	return v.goTo(v.r.URL.RequestURI())
}

func showMove(v *visit) error {
	room, err := v.api.RackOverview(v.ctx, v.target().Cluster, client.Filter{Limit: 1})
	if err != nil {
		return err
	}
	return v.show("move", v.subPage(v.t("Move hosts to another rack"), map[string]any{"Racks": room.Racks, "Back": targetPath(v.target(), "racks")}))
}

func planMove(v *visit) error {
	plan, err := v.api.PlanRackMove(v.ctx, v.target().Cluster, client.RackMoveRequest{Hosts: v.names("hosts"), Rack: v.field("rack"), AllowUnavailable: v.ticked("unavailable")})
	if err != nil {
		return err
	}
	back := targetPath(v.target(), "racks")
	if len(plan.Problems) > 0 { // the form has the choice that may get past them
		back = withQuery(back+"/move", "hosts", v.field("hosts"), "rack", v.field("rack"))
	}
	return v.goTo(withQuery(path("plans", plan.ID), "back", back))
}

func showLoss(v *visit) error {
	p := v.targetPage("/racks", nil)
	if v.slow(&p) {
		loss, err := v.api.WhatIf(v.ctx, v.target().Cluster, client.WhatIfRequest{Lose: v.names("lose"), Limit: pageSize})
		if err != nil {
			return err
		}
		falls := slices.ContainsFunc(loss.Components, func(component client.ComponentLoss) bool { return component.Falls })
		p.Data = map[string]any{"Loss": loss, "Grave": falls || loss.Files != nil && loss.Files.Count > 0}
	}
	return v.show("loss", p)
}

func showNodes(v *visit) error {
	window := v.window(pageSize)
	room, err := v.api.RackOverview(v.ctx, v.target().Cluster, window)
	if err != nil {
		return err
	}
	p := v.targetPage("/nodes", map[string]any{"Room": room, "Pager": v.pager(window, room.Hosts.Total)})
	p.Live = true
	return v.show("nodes", p)
}
