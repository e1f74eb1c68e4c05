package records

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/kube/report"
)

const markPrefix = "# Kept by the RecordExport "

var markLine = regexp.MustCompile(`(?m)^` + markPrefix + `(.*?)\s*$`)

// shelf is the cluster in which an export keeps its records. It is the export's for as
// long as its file has the export's mark, and nothing but records.
type shelf struct {
	server  *howdah.Client
	cluster string
	owner   types.NamespacedName
	site    types.UID

	// read fills these in. The version is 0 while there is no such cluster.
	version   int64
	records   map[string]howdah.Record
	consumers map[string][]string
}

func (s *shelf) keeper() string { return fmt.Sprintf("%s in Kubernetes %s", s.owner, s.site) }

func (s *shelf) notOurs(format string, args ...any) error {
	return report.Stalled(report.ReasonNameConflict, "the cluster %s is left alone, since %s", s.cluster, fmt.Sprintf(format, args...))
}

// read fails unless the cluster is the export's, or has yet to be made.
func (s *shelf) read(ctx context.Context) error {
	s.records, s.consumers = map[string]howdah.Record{}, map[string][]string{}
	file, err := s.server.ClusterFile(ctx, s.cluster, 0)
	if howdah.IsNotFound(err) {
		return nil
	} else if err != nil {
		return explain(ctx, err)
	}
	if err := s.checkFile(file.Content); err != nil {
		return err
	}
	s.version = file.Version.Number

	summaries, err := s.server.Records(ctx, s.cluster)
	if err != nil {
		return explain(ctx, err)
	}
	for _, summary := range summaries {
		// A file can be saved without being applied, so what runs may be more than it says.
		if summary.Origin != "file" {
			return s.notOurs("it has the %s %s", summary.Origin, summary.Name)
		} else if summary.HasSecrets {
			return s.notOurs("its record %s holds a secret", summary.Name)
		}
		s.consumers[summary.Name] = summary.Consumers
		if s.records[summary.Name], err = s.server.Record(ctx, s.cluster, summary.Name); err != nil {
			return explain(ctx, err)
		}
	}
	return nil
}

func (s *shelf) checkFile(content []byte) error {
	var file map[string]any
	if err := yaml.Unmarshal(content, &file); err != nil {
		return s.notOurs("its file is not one that an export writes")
	}
	for _, key := range slices.Sorted(maps.Keys(file)) {
		list, isList := file[key].([]any)
		mapping, isMapping := file[key].(map[string]any)
		if empty := isList && len(list) == 0 || isMapping && len(mapping) == 0; !empty && key != "name" && key != "records" {
			return s.notOurs("its file has %s", key)
		}
	}
	whose := "a person's"
	if mark := markLine.FindSubmatch(content); mark != nil && string(mark[1]) == s.keeper() {
		return nil
	} else if mark != nil {
		whose = "that of the RecordExport " + string(mark[1])
	}
	return s.notOurs("it is %s; choose another, or hand it over by making this the first line of its file: %s", whose, markPrefix+s.keeper())
}

// file escapes all but printable ASCII, in a way that YAML shares with Go.
func (s *shelf) file(records map[string]howdah.Record) []byte {
	file := fmt.Appendf(nil, "%s%s\n# It undoes edits to the records for as long as the line above is here.\nname: %q\nhosts: []\nservices: {}\n", markPrefix, s.keeper(), s.cluster)
	if len(records) > 0 {
		file = append(file, "records:\n"...)
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		file = fmt.Appendf(file, "  %q:\n", name)
		for _, key := range slices.Sorted(maps.Keys(records[name])) {
			file = fmt.Appendf(file, "    %q: %+q\n", key, records[name][key])
		}
	}
	return file
}

// write makes the cluster's records these. It confirms nothing, so the server refuses
// whatever would cost a consumer its record.
func (s *shelf) write(ctx context.Context, records map[string]howdah.Record) error {
	if maps.EqualFunc(s.records, records, maps.Equal) {
		return nil
	}
	plan, err := s.server.PlanCluster(ctx, s.cluster, howdah.PlanRequest{
		File: s.file(records), Note: "from the RecordExport " + s.owner.String(), Place: fmt.Sprintf("%s:/%s", s.site, s.owner),
	})
	if err != nil {
		return explain(ctx, err)
	}
	// The server in turn refuses the plan unless its version is still the newest.
	if plan.Version != s.version {
		return s.notOurs("someone else has saved version %d of its file", plan.Version)
	}
	if len(plan.Changes) > 0 || len(plan.Claims) > 0 {
		return s.notOurs("applying its records would change more than those")
	}
	operation, err := s.server.Apply(ctx, plan.ID, howdah.ApplyRequest{})
	if err == nil {
		operation, err = s.server.Follow(ctx, operation.ID, nil)
	}
	if err != nil {
		return explain(ctx, err)
	}
	if operation.Phase == howdah.PhaseSucceeded {
		return nil
	}
	var failures []string
	for _, step := range operation.Steps {
		if step.Failure != nil {
			failures = append(failures, step.Failure.Message)
		}
	}
	return report.Stalled(reasonFailed, "cannot apply %s: %s", s.cluster, cmp.Or(strings.Join(failures, "; "), "the operation is "+operation.Phase))
}
