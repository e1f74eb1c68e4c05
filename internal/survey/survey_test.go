package survey_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/survey"
)

// racksOf takes words such as "w1/r1".
func racksOf(words string) map[string]string {
	racks := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		host, rack, _ := strings.Cut(word, "/")
		racks[host] = "/" + rack
	}
	return racks
}

func group(component, kind, hosts string, down ...string) survey.Group {
	return survey.Group{Service: "s", Component: component, Kind: kind, Hosts: strings.Fields(hosts), Down: down}
}

func view(master, workers string) survey.View {
	v := survey.View{Component: "master", Host: master, Active: true}
	for word := range strings.FieldsSeq(workers) {
		host, rack, _ := strings.Cut(word, "/")
		v.Workers = append(v.Workers, survey.Worker{Host: host, Name: host, Rack: strings.TrimSuffix("/"+rack, "/"), State: "UP"})
	}
	return v
}

type subject struct {
	site    survey.Site
	reports []survey.Report
}

func (s subject) Site() survey.Site                                    { return s.site }
func (s subject) Ask(context.Context, survey.Question) []survey.Report { return s.reports }
func (s subject) Host(_ context.Context, name string) (string, string) {
	return name, s.site.Racks[name]
}

func told(findings []survey.Finding) (lines []string) {
	for _, finding := range findings {
		lines = append(lines, fmt.Sprint(finding.Severity, " ", finding.Name, " ", finding.Items))
	}
	return lines
}

func TestFindingsOfTheDeclaredRacks(t *testing.T) {
	for _, c := range []struct {
		racks string
		group survey.Group
		want  []string
	}{
		{"a/r1 b/r1 c/r2", group("w", survey.Workers, "a b c"), nil},
		{"a/r1 b/r1 c/r1 d/r2", group("w", survey.Workers, "a b c d"), []string{"warning uneven_racks [/r1: 3 workers /r2: 1 worker]"}},
		{"a/r1 b/r1 c/r1 d/default-rack", group("w", survey.Workers, "a b c d"), []string{"warning fallback_rack [d]"}},
		{"a/r1 b/r1 unplaced/r1", group("w", survey.Workers, "a b unplaced"), []string{"warning fallback_rack [unplaced]"}},
		{"a/default-rack b/default-rack", group("w", survey.Workers, "a b"), []string{"note fallback_rack [a b]"}},
		{"a/r1 b/r2 c/r3", group("q", survey.Quorum, "a b c"), nil},
		{"a/r1 b/r1 c/r2 d/r2 e/r3", group("q", survey.Quorum, "a b c d e"), nil},
		{"a/r1 b/r1 c/r2 spare/r3", group("q", survey.Quorum, "a b c"), []string{"warning shared_rack [/r1 holds 2 of its 3: a, b]"}},
		{"a/r1 b/r1 c/r2", group("q", survey.Quorum, "a b c"), []string{"note shared_rack [/r1 holds 2 of its 3: a, b]"}},
		{"a/r1 b/r1 c/r2", group("m", survey.Standbys, "a b"), []string{"warning shared_rack [/r1 holds 2 of its 2: a, b]"}},
		{"a/r1 c/r2", group("m", survey.Standbys, "a"), nil},
	} {
		if diff := cmp.Diff(c.want, told(survey.Site{Racks: racksOf(c.racks), Unplaced: map[string]bool{"unplaced": true}, Groups: []survey.Group{c.group}}.LayoutFindings())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.racks, diff)
		}
	}
}

func TestAnAuditHearsEveryMaster(t *testing.T) {
	renamed := view("m3", "a/r1 b")
	renamed.Workers[0].Name = "a.example"
	s := subject{survey.Site{Racks: racksOf("a/r1 b/r2"), Groups: []survey.Group{group("w", survey.Workers, "a b")}}, []survey.Report{
		{Service: "s", Component: "w", Views: []survey.View{view("m1", "a/r1 b/r2"), view("m2", "a/r1 b/r1"), {Component: "master", Host: "m4", Error: "no route"}}},
		{Service: "t", Component: "w", Views: []survey.View{renamed}},
	}}
	audit := survey.AuditOf(t.Context(), s, true)
	want := []string{
		"critical rack_disagreement [b is in /r2, but the master on m2 has it in /r1]",
		"warning unanswered [master on m4: no route]", "warning names_differ [a and a.example]",
	}
	if diff := cmp.Diff(want, told(audit.Findings)); diff != "" {
		t.Errorf("the findings (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(survey.HostRacks{Host: "b", Rack: "/r2", Seen: map[string]string{"s/master@m1": "/r2", "s/master@m2": "/r1"}}, audit.Hosts[1]); diff != "" {
		t.Errorf("the racks of b (-want +got):\n%s", diff)
	}
}

func TestWhatIfCountsThoseThatAreDownAlready(t *testing.T) {
	s := subject{survey.Site{Racks: racksOf("a/dc1/r1 b/dc1/r2 c/dc10/r1"), Groups: []survey.Group{
		group("sound", survey.Quorum, "a b c"), group("ailing", survey.Quorum, "a b c", "c"), group("alone", "", "a"), group("elsewhere", "", "b"),
	}}, []survey.Report{{Service: "s", Error: "it is stopped"}}}
	outcome, err := survey.WhatIf(t.Context(), s, []string{"/dc1/r1/"}, 10)
	var falls []string
	for _, g := range outcome.Groups {
		falls = append(falls, fmt.Sprint(g.Component, " ", g.Falls))
	}
	if diff := cmp.Diff([]string{"sound false", "ailing true", "alone true"}, falls); err != nil || diff != "" || len(outcome.Gaps) != 1 {
		t.Errorf("%v, with the gaps %q (-want +got):\n%s", err, outcome.Gaps, diff)
	}
	if outcome, _ := survey.WhatIf(t.Context(), s, []string{"/dc1"}, 10); !cmp.Equal(outcome.Hosts, []string{"a", "b"}) {
		t.Errorf("/dc1 holds %v", outcome.Hosts)
	}
	if _, err := survey.WhatIf(t.Context(), s, []string{"/dc1/r3"}, 10); !errors.Is(err, survey.ErrBadQuestion) {
		t.Errorf("an unknown rack gives %v", err)
	}
}

func TestNodesShowThoseThatHaveNotRegistered(t *testing.T) {
	s := subject{survey.Site{Racks: racksOf("a/r2 b/r1"), Groups: []survey.Group{group("w", survey.Workers, "a b")}},
		[]survey.Report{{Service: "s", Component: "w", Views: []survey.View{view("m1", "a/r2 gone")}}}}
	got, _ := survey.NodesOf(t.Context(), s)
	want := []survey.Node{
		{Host: "b", Rack: "/r1", Workers: []survey.NodeWorker{{Service: "s", State: survey.StateUnregistered}}},
		{Host: "a", Rack: "/r2", Workers: []survey.NodeWorker{{Service: "s", State: "UP", Rack: "/r2"}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the nodes (-want +got):\n%s", diff)
	}
}

func TestAReaderTriesTheNearestFirstAndTheShunnedLast(t *testing.T) {
	s := subject{survey.Site{Racks: racksOf("me/dc1/r1")}, []survey.Report{{File: &survey.File{Blocks: []survey.Block{{Replicas: []survey.Replica{
		{Host: "far", Rack: "/dc2/r1"}, {Host: "stale", Rack: "/dc1/r1", Shunned: "STALE"}, {Host: "x", Rack: "/dc1/r2"},
		{Host: "y", Rack: "/dc1/r3"}, {Host: "beside", Rack: "/dc1/r1"}, {Host: "me", Rack: "/dc1/r1"},
	}}}}}}}
	file, err := survey.Explain(t.Context(), s, "/f", "me", 10)
	if err != nil {
		t.Fatal(err)
	}
	var order []string
	for _, replica := range file.Blocks[0].Replicas {
		order = append(order, fmt.Sprint(replica.Choice, replica.Host))
	}
	if got := strings.Join(order, " "); got != "1me 2beside 3x 3y 5far 6stale" {
		t.Errorf("the order is %s", got)
	}
}
