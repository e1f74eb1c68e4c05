package cli

import (
	"context"
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/topology/rackfile"
	"howdah.dev/howdah/internal/yamlfile"
)

// rackSource is a topology file on this machine.
type rackSource struct {
	path    string
	options rackfile.Options
}

func addRackFileOptions(command *cobra.Command) *rackSource {
	source := &rackSource{}
	command.Flags().StringVar(&source.options.RackPrefix, "rack-prefix", "", "put this `TEXT`, such as /dc1/ or /rack_, before each rack that has no first slash")
	return source
}

func addRackFileFlag(command *cobra.Command, usage string) *rackSource {
	source := addRackFileOptions(command)
	command.Flags().StringVarP(&source.path, "file", "f", "", usage)
	return source
}

const formatClusterFile = "cluster"

var listsServices = regexp.MustCompile(`(?m)^services\s*:`)

// readTopology takes a cluster file too, whose hosts are then known only by their names.
func readTopology(content []byte, options rackfile.Options) (rackfile.File, error) {
	file, err := rackfile.Read(content, options)
	if err == nil && !listsServices.Match(content) {
		return file, nil
	}
	cluster := spec.Parse(content)
	if !listsServices.Match(content) && (!cluster.Parsed() || len(cluster.Members) == 0) {
		return file, err
	}
	if err := cluster.Err(); err != nil {
		return rackfile.File{}, err
	}
	table := cluster.Table
	for _, host := range cluster.Members {
		if host.OwnRack {
			table[host.Name] = host.Rack
		}
	}
	return rackfile.File{Format: formatClusterFile, Table: table}, nil
}

// read prints the file's mistakes, or what was assumed about it.
func (r *rackSource) read(s *session) (rackfile.File, error) {
	content, err := readInput(r.path)
	if err != nil {
		return rackfile.File{}, badInputf("cannot read the topology file: %w", err)
	}
	file, err := readTopology(content, r.options)
	problems, flawed := errors.AsType[yamlfile.Problems](err)
	if !flawed {
		s.tellNotes(file)
		return file, err
	}
	summary := badInputf("%s in the topology file", view.Count(len(problems), "mistake"))
	all := client.Error{Code: client.CodeMistakes, Message: summary.Error()}
	for _, problem := range problems {
		all.Mistakes = append(all.Mistakes, client.Mistake(problem))
	}
	s.notice.Mistakes(r.path, all.Mistakes[:min(len(all.Mistakes), mostMistakesShown)])
	return file, errors.Join(summary, s.print(all, func() {}))
}

const (
	mostMistakesShown = 50
	mostNotesShown    = 10
)

func (s *session) tellNotes(file rackfile.File) {
	for _, note := range file.Notes[:min(len(file.Notes), mostNotesShown)] {
		s.notice.Line("Note: %s", note)
	}
	if more := len(file.Notes) - mostNotesShown; more > 0 {
		s.notice.Line("There are %s, which `howdah racks check --json` lists for a file.", view.Count(more, "further note"))
	}
}

// checkedTopology is what `racks check --json` prints.
type checkedTopology struct {
	Format   string              `json:"format"`
	Depth    int                 `json:"depth"`
	Fallback string              `json:"fallback"`
	Racks    map[string][]string `json:"racks"`
	Notes    []string            `json:"notes"`
}

func racksCheckCommand() *cobra.Command {
	command := &cobra.Command{Use: "check FILE", Short: "Find the mistakes in a topology file; needs no server", Args: cobra.ExactArgs(1)}
	source := addRackFileOptions(command)
	return offlineCommand(command, func(_ context.Context, s *session, args []string) error {
		source.path = args[0]
		file, err := source.read(s)
		if err != nil {
			return err
		}
		checked := checkedTopology{Format: file.Format, Depth: file.Table.Depth(), Fallback: file.Table.Fallback(), Racks: map[string][]string{}, Notes: append([]string{}, file.Notes...)}
		for _, key := range file.Table.Keys() {
			checked.Racks[file.Table[key]] = append(checked.Racks[file.Table[key]], key)
		}
		return s.print(checked, func() {
			s.out.RackContents(checked.Racks)
			s.out.Line("The file is sound. Its format is %s, with %s of depth %d, and all other hosts are in %s.", file.Format, view.Count(len(checked.Racks), "rack"), checked.Depth, checked.Fallback)
		})
	})
}

// resolved is an item of `racks resolve --json`.
type resolved struct {
	Name string `json:"name"`
	Rack string `json:"rack"`
	// Row is the name, IP or subnet that has decided it. It is absent for the fallback.
	Row string `json:"row,omitempty"`
}

func racksResolveCommand() *cobra.Command {
	command := &cobra.Command{Use: "resolve --file FILE NAME...", Short: "Print the rack of each name or IP, in order; needs no server"}
	source := addRackFileFlag(command, "the topology file, or - for standard input")
	cobra.CheckErr(command.MarkFlagRequired("file"))
	return offlineCommand(command, func(_ context.Context, s *session, names []string) error {
		file, err := source.read(s)
		if err != nil {
			return err
		}
		answers := client.List[resolved]{Items: []resolved{}}
		for _, name := range names {
			answers.Items = append(answers.Items, resolved{Name: name, Rack: file.Table.Resolve(name), Row: file.Table.Match(name)})
		}
		return s.print(answers, func() {
			for _, answer := range answers.Items {
				s.out.Line("%s", answer.Rack)
			}
		})
	})
}
