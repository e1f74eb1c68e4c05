package survey

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Subject is a cluster that can be asked, whether or not Howdah manages it.
type Subject interface {
	Site() Site
	// Ask returns a report for each service that has workers.
	Ask(ctx context.Context, question Question) []Report
	// Host returns the cluster's name for a host, and its rack if that is known.
	Host(ctx context.Context, name string) (host, rack string)
}

// The kinds of error. Their messages are fit to show.
var (
	ErrBadQuestion = errors.New("bad question")
	ErrNoAnswer    = errors.New("no answer")
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// UsualLimit is the number of files or blocks that are listed unless someone asks for more.
const UsualLimit = 1000

// AuditOf reads all of the blocks' metadata, if blocks is set.
func AuditOf(ctx context.Context, subject Subject, blocks bool) Audit {
	return subject.Site().Audit(subject.Ask(ctx, Question{Blocks: blocks}))
}

// WhatIf takes hosts and racks as Select does, and a host by any of its names.
func WhatIf(ctx context.Context, subject Subject, lose []string, limit int) (Outcome, error) {
	if len(lose) == 0 {
		return Outcome{}, refusal{ErrBadQuestion, "name at least one host or rack to lose"}
	}
	site := subject.Site()
	hosts, err := Select(site.Racks, byOwnNames(ctx, subject, lose))
	if err != nil {
		return Outcome{}, refusal{ErrBadQuestion, "the cluster has " + err.Error()}
	}
	return site.whatIf(hosts, subject.Ask(ctx, Question{Lose: hosts, Limit: limit})), nil
}

func byOwnNames(ctx context.Context, subject Subject, patterns []string) (renamed []string) {
	for _, pattern := range patterns {
		if _, known := subject.Site().Racks[pattern]; !known && !strings.ContainsAny(pattern, "/*?[") {
			pattern, _ = subject.Host(ctx, pattern)
		}
		renamed = append(renamed, pattern)
	}
	return renamed
}

// NodesOf also says which masters have not answered.
func NodesOf(ctx context.Context, subject Subject) (nodes []Node, gaps []string) {
	reports := subject.Ask(ctx, Question{})
	return subject.Site().Nodes(reports), Gaps(reports)
}

// LocalityOf returns the counts of each of the scheduler's queues.
func LocalityOf(ctx context.Context, subject Subject) ([]Locality, error) {
	reports := subject.Ask(ctx, Question{Locality: true})
	for _, report := range reports {
		if len(report.Locality) > 0 {
			return report.Locality, nil
		}
	}
	return nil, noAnswer("a scheduler", reports)
}

// Explain tells where a file lies, and in which order a reader would try its replicas. The reader may be "".
func Explain(ctx context.Context, subject Subject, path, reader string, limit int) (File, error) {
	if !strings.HasPrefix(path, "/") {
		return File{}, refusal{ErrBadQuestion, fmt.Sprintf("%q is not a file's whole path, which starts with a slash", path)}
	}
	rack := ""
	if reader != "" {
		if reader, rack = subject.Host(ctx, reader); rack == "" {
			return File{}, refusal{ErrBadQuestion, "the rack of " + reader + " is not known"}
		}
	}
	reports := subject.Ask(ctx, Question{File: path, Limit: limit})
	for _, report := range reports {
		if report.File != nil && report.File.Refusal != "" {
			return File{}, refusal{ErrBadQuestion, report.File.Refusal}
		} else if report.File != nil {
			return report.explain(reader, rack), nil
		}
	}
	return File{}, noAnswer("a file system", reports)
}

func noAnswer(needed string, reports []Report) error {
	if gaps := Gaps(reports); len(gaps) > 0 {
		return refusal{ErrNoAnswer, strings.Join(gaps, "; ")}
	}
	return refusal{ErrNoAnswer, "this takes " + needed + ", and none of the cluster's services is one"}
}
