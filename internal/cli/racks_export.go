package cli

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/topology/dropin"
	"howdah.dev/howdah/packs"
)

// exportNames gives the file that each format has in a directory.
var exportNames = map[string]string{"map": "racks.map", "script": "topology.sh", "table": "topology.table", "class": "howdah-racks.jar"}

func racksExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export [CLUSTER | --file FILE]", Short: "Write racks for a Hadoop that Howdah does not manage", Args: cobra.MaximumNArgs(1),
		Long: `Write a cluster's racks, or a topology file's, in one of these formats:

  map     a name, IP or subnet and its rack on each line; the mapping class reads it
  script  a program for net.topology.script.file.name, which needs only sh and awk
  table   a file for Hadoop's TableMapping
  class   a jar with the mapping class, with which hosts move without a restart of the masters`,
		Example: "  howdah racks export --file inventory.csv --format script -o topology.sh\n  howdah racks export shop --dir racks",
	}
	choice, source := addClusterFlag(command), addRackFileFlag(command, "convert this topology file, which needs no server")
	format := command.Flags().String("format", "map", "map, script, table or class")
	output := command.Flags().StringP("output", "o", "", "write to this `FILE` instead of standard output")
	dir := command.Flags().String("dir", "", "write every format into this `DIRECTORY`")
	command.MarkFlagsMutuallyExclusive("dir", "format")
	command.MarkFlagsMutuallyExclusive("dir", "output")
	command.MarkFlagsMutuallyExclusive("file", "cluster")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		formats := slices.Sorted(maps.Keys(exportNames))
		if exportNames[*format] == "" {
			return badInputf("unknown format %q%s", *format, suggest.Hint(*format, formats))
		}
		table, err := tableToExport(ctx, s, choice, source, args)
		if err != nil {
			return err
		}
		if *dir == "" {
			formats = []string{*format}
		}
		files := map[string]localFile{}
		for _, format := range formats {
			if sameFile(source.path, *output) || *dir != "" && sameFile(source.path, filepath.Join(*dir, exportNames[format])) {
				return badInputf("this would overwrite %s, which it is made from; write somewhere else", source.path)
			}
			if files[exportNames[format]], err = s.exported(table, format); err != nil {
				return err
			}
		}
		switch only := files[exportNames[*format]]; {
		case *dir != "":
			return s.wrote(*dir, files)
		case *output != "" && *output != "-":
			return s.wrote(filepath.Dir(*output), map[string]localFile{filepath.Base(*output): only})
		case s.json:
			return s.print(map[string]any{"table": table}, nil)
		case *format == "class" && view.IsTerminal(os.Stdout):
			return badInputf("a jar is not for a terminal; name a file with -o")
		default:
			return view.Exactly(os.Stdout, string(only.content))
		}
	})
}

func tableToExport(ctx context.Context, s *session, choice *clusterChoice, source *rackSource, args []string) (topology.Table, error) {
	if source.path != "" && len(args) > 0 {
		return nil, badInputf("name a cluster or a file, not both")
	}
	if source.path != "" {
		file, err := source.read(s)
		return file.Table, err
	}
	cluster, err := choice.choose(ctx, s, args...)
	if err != nil {
		return nil, err
	}
	inventory, err := s.api.Racks(ctx, cluster)
	return inventory.Table, err
}

// exported warns of whatever the format would get wrong.
func (s *session) exported(table topology.Table, format string) (file localFile, err error) {
	var losses []string
	switch file.mode = 0o644; format {
	case "script":
		file = localFile{dropin.Script(table), 0o755}
	case "table":
		file.content, losses = dropin.TableMapping(table)
	case "class":
		var classes fs.FS
		if classes, err = fs.Sub(packs.BuiltIn(), "shared/java/classes"); err == nil {
			file.content, err = dropin.Jar(classes)
		}
	default:
		file.content = []byte(table.String())
	}
	if racks := racksWithoutIPs(table); (format == "script" || format == "table") && len(racks) > 0 {
		losses = append(losses, fmt.Sprintf("Hadoop asks a %s only about IPs, and there are just names in %s, whose hosts it would put in the fallback rack", format, spec.SomeOf(racks)))
	}
	for _, loss := range losses {
		s.notice.Line("Warning: %s", loss)
	}
	return file, err
}

func racksWithoutIPs(table topology.Table) []string {
	hasIPs := map[string]bool{}
	for _, key := range table.Keys() {
		hasIPs[table[key]] = hasIPs[table[key]] || !topology.IsName(key)
	}
	maps.DeleteFunc(hasIPs, func(_ string, has bool) bool { return has })
	return slices.Sorted(maps.Keys(hasIPs))
}

func sameFile(a, b string) bool {
	first, noFirst := os.Stat(a)
	second, noSecond := os.Stat(b)
	return noFirst == nil && noSecond == nil && os.SameFile(first, second)
}

func (s *session) wrote(dir string, files map[string]localFile) error {
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		paths = append(paths, filepath.Join(dir, name))
	}
	s.notice.Line("Wrote %s.", strings.Join(paths, ", "))
	return s.print(client.List[string]{Items: paths}, func() {})
}
