package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

// mostListedBytes keeps a list of files within what an agent can send.
const mostListedBytes = 4 << 20

// surveyHDFS asks every NameNode about racks, and the active one about blocks.
func surveyHDFS(ctx context.Context, call capability.Call) (capability.Answer, error) {
	report, question := &survey.Report{Views: nameNodeViews(ctx, call)}, call.Question
	if !question.Blocks && len(question.Lose) == 0 && question.File == "" {
		return capability.Answer{Survey: report}, nil
	}
	s, err := newMuster(ctx, call)
	switch {
	case err != nil:
	case question.File != "":
		report.File, err = s.locate(ctx, question.File, question.Limit)
	case question.Blocks:
		err = s.auditBlocks(ctx, report)
	default:
		report.Files, err = s.lostFiles(ctx, question)
	}
	if err != nil {
		report.Error, report.Placement, report.Files, report.File = err.Error(), nil, nil, nil
	}
	return capability.Answer{Survey: report}, nil
}

func nameNodeViews(ctx context.Context, call capability.Call) []survey.View {
	masters := slices.DeleteFunc(call.Of("namenode"), func(master capability.Member) bool { return master.Maintenance && !master.Healthy })
	hosts := map[string]string{}
	for _, member := range call.Of(call.Component) {
		hosts[addressOf(member)] = member.Host
	}
	views := make([]survey.View, len(masters))
	var asking sync.WaitGroup
	for i, master := range masters {
		views[i] = survey.View{Component: master.Component, Host: master.Host}
		asking.Go(func() {
			if err := (NameNode{Address: master.Ports["http"]}).fillView(ctx, &views[i], hosts); err != nil {
				views[i].Error, views[i].Workers = err.Error(), nil
			}
		})
	}
	asking.Wait()
	return views
}

func (n NameNode) fillView(ctx context.Context, view *survey.View, hosts map[string]string) (err error) {
	quickly, cancel := context.WithTimeout(ctx, roleTimeout)
	defer cancel()
	if view.Active, err = n.IsActive(quickly); err != nil {
		return err
	}
	if view.Caches, err = cachesRacks(ctx, n.Address); err != nil {
		return err
	}
	workers := map[string]survey.Worker{}
	for _, list := range []string{"DeadNodes", "LiveNodes"} {
		nodes, err := n.dataNodes(ctx, list)
		if err != nil {
			return err
		}
		for name, node := range nodes {
			worker := survey.Worker{Host: cmp.Or(hosts[name], name), Name: name, State: node.state(list), Idle: list == "DeadNodes" || node.LastContact > silence}
			if list == "LiveNodes" {
				// What is not HDFS's own counts as taken, since HDFS cannot have it.
				worker.Usage = []survey.Usage{{Resource: "storage_bytes", Used: node.Capacity - node.Remaining, Total: node.Capacity}}
				if worker.Rack = node.Location; worker.Rack == "" {
					return errors.New("it does not tell its DataNodes' racks, which takes Hadoop 3.4 or newer")
				}
			}
			if node.VolFails > 0 {
				worker.Health = plural(node.VolFails, "failed disk")
			}
			workers[name] = worker
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		view.Workers = append(view.Workers, workers[name])
	}
	return nil
}

const stateLive = "LIVE"

func (d dataNode) state(list string) string {
	switch {
	case d.AdminState != inService && d.AdminState != "":
		return strings.ToUpper(strings.ReplaceAll(d.AdminState, " ", "_"))
	case list == "DeadNodes":
		return "DEAD"
	case d.LastContact > silence:
		return "STALE"
	}
	return stateLive
}

// cachesRacks reports whether a master has one of Hadoop's own mappings, which never ask twice.
func cachesRacks(ctx context.Context, address string) (bool, error) {
	class, err := setting(ctx, address, "net.topology.node.switch.mapping.impl")
	return !strings.HasPrefix(class, "dev.howdah."), err
}

// auditBlocks passes over open files, which HDFS does not copy.
func (s muster) auditBlocks(ctx context.Context, report *survey.Report) error {
	spread, err := s.judgeBlocks(ctx)
	if err != nil {
		return err
	}
	enabled, err := s.nameNode.enabledPolicies(ctx)
	report.Placement, report.Findings = &spread.Placement, spread.findings(enabled)
	return err
}

func (s muster) judgeBlocks(ctx context.Context) (*spread, error) {
	spread, err := s.newSpread(ctx)
	if err == nil {
		spread.MisReplicated, err = s.nameNode.fsck(ctx, "files", spread.add)
	}
	return spread, err
}

func (s muster) lostFiles(ctx context.Context, question survey.Question) (*survey.LostFiles, error) {
	now, then := map[string]bool{}, map[string]bool{}
	for _, node := range s.live {
		member, known := s.members[node.XferAddr]
		now[node.XferAddr] = node.LastContact <= silence && (member.Healthy || !known)
		then[node.XferAddr] = now[node.XferAddr] && !slices.Contains(question.Lose, member.Host)
	}
	files, room := &survey.LostFiles{}, mostListedBytes
	// A file is judged once all of its blocks have been seen.
	file, unreadable, lost := "", false, false
	judge := func() {
		if unreadable {
			files.Unreadable++
		} else if lost {
			if files.Count, room = files.Count+1, room-len(file); files.Count <= question.Limit && room > 0 {
				files.Names = append(files.Names, file)
			}
		}
	}
	err := s.nameNode.eachBlock(ctx, func(b block) {
		if b = b.withSurplus(); b.file != file {
			judge()
			file, unreadable, lost = b.file, false, false
		}
		unreadable = unreadable || !b.readable(func(node string) bool { return now[node] })
		lost = lost || !b.readable(func(node string) bool { return then[node] })
	})
	judge()
	return files, err
}

func (s muster) locate(ctx context.Context, path string, limit int) (*survey.File, error) {
	file := &survey.File{Path: path}
	var found struct {
		FileStatus struct{ Type, EcPolicy string }
	}
	err := s.nameNode.webHDFS(ctx, http.MethodGet, path, url.Values{"op": {"GETFILESTATUS"}}, &found)
	if remote, refused := errors.AsType[*RemoteError](err); refused && remote.Exception != "StandbyException" {
		file.Refusal = remote.Message
		return file, nil
	} else if err != nil {
		return nil, err
	}
	if file.Coding = found.FileStatus.EcPolicy; found.FileStatus.Type != "FILE" {
		file.Refusal = fmt.Sprintf("%s is a %s; name a file", path, strings.ToLower(found.FileStatus.Type))
		return file, nil
	}
	blocks, err := s.nameNode.locations(ctx, path)
	file.Omitted = max(len(blocks)-limit, 0)
	for _, located := range blocks[:len(blocks)-file.Omitted] {
		block := survey.Block{Offset: located.Offset, Length: located.Length}
		for _, holder := range located.holders() {
			node := s.live[strings.ToLower(holder.Address)]
			replica := survey.Replica{Host: cmp.Or(s.members[node.XferAddr].Host, holder.Address), Rack: holder.Rack}
			if state := node.state("LiveNodes"); state != stateLive && state != "DECOMMISSION_IN_PROGRESS" {
				replica.Shunned = state
			}
			block.Replicas = append(block.Replicas, replica)
		}
		file.Blocks = append(file.Blocks, block)
	}
	return file, err
}
