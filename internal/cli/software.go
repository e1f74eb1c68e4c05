package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/authoring"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/offline"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/packs"
)

func softwareCommand() *cobra.Command {
	var clusterFile, output string
	export := &cobra.Command{
		Use: "export --output FILE [--file CLUSTER_FILE] [PACK...]", Short: "Fetch software into one file, with no server",
		Long: "Fetch software into one file, with no server.\nA PACK is the name of a built-in pack, or the archive or folder of a pack or a bundle. Every version that it\n" +
			"knows is exported. With --file, only what that file chooses is, from the built-in packs and those named.",
		RunE: func(command *cobra.Command, args []string) error {
			if clusterFile == "" && len(args) == 0 {
				return badInputf("name a cluster file with --file, or some packs")
			}
			return exportSoftware(command.Context(), clusterFile, args, output)
		},
	}
	export.Flags().StringVarP(&clusterFile, "file", "f", "", "a cluster file")
	export.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	cobra.CheckErr(export.MarkFlagRequired("output"))
	load := &cobra.Command{Use: "import FILE", Short: "Verify an export, and give it to the server", Args: cobra.ExactArgs(1)}
	return group("software", "Carry software to a site without internet", export, clientCommand(load, importSoftware))
}

func exportSoftware(ctx context.Context, clusterFile string, named []string, output string) error {
	// Beside the output, where there has to be room, and not in a /tmp that may be memory.
	work, err := os.MkdirTemp(filepath.Dir(output), ".howdah-export-")
	if err != nil {
		return badInputf("cannot write %s: %w", output, err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	needs, err := softwareNeeds(ctx, work, clusterFile, named)
	if err != nil {
		return err
	}
	cache, err := software.NewCache(filepath.Join(work, "cache"))
	if err != nil {
		return err
	}
	notice, last := view.Printer{Writer: os.Stderr}, ""
	err = replaceFile(output, 0o644, func(file *os.File) error {
		return cache.Export(ctx, file, needs.Items, func(text string, _, _ int64) {
			if text != last {
				last = text
				notice.Line("%s", text)
			}
		})
	})
	if err != nil {
		return err
	}
	out := view.Printer{Writer: os.Stdout}
	for _, item := range needs.Items {
		out.Line("Exported %s %s.", item.Name, item.Version)
	}
	if len(needs.Items) == 0 {
		out.Line("None of this software is fetched by the server, so the export is empty.")
	}
	if len(needs.Left) > 0 {
		out.Line("The site has to provide the rest on its hosts:")
	}
	for _, line := range needs.Left {
		out.Line("  %s", line)
	}
	return nil
}

func softwareNeeds(ctx context.Context, work, clusterFile string, named []string) (offline.Needs, error) {
	tree := filepath.Join(work, "packs")
	if err := os.CopyFS(tree, packs.BuiltIn()); err != nil {
		return offline.Needs{}, err
	}
	builtIn, err := authoring.Definitions(ctx, tree)
	if err != nil {
		return offline.Needs{}, fmt.Errorf("cannot read the built-in packs: %w", err)
	}
	byPack := map[string][]authoring.Defined{}
	for _, d := range builtIn {
		byPack[d.Pack] = append(byPack[d.Pack], d)
	}
	var services []authoring.Defined
	for _, name := range named {
		found, isBuiltIn := byPack[name]
		if !isBuiltIn {
			if _, err := os.Stat(name); err != nil {
				return offline.Needs{}, badInputf("%q is neither a file nor a built-in pack%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(byPack))))
			}
			if found, err = authoring.Definitions(ctx, name); err != nil {
				return offline.Needs{}, badInput{err}
			}
		}
		services = append(services, found...)
	}
	if clusterFile == "" {
		return offline.OfPacks(services), nil
	}
	content, err := readInput(clusterFile)
	if err != nil {
		return offline.Needs{}, err
	}
	file := spec.Parse(content)
	needs := offline.OfFile(file, append(builtIn, services...))
	if err := file.Err(); err != nil {
		return needs, badInputf("%s: %w", clusterFile, err)
	}
	return needs, nil
}

func importSoftware(ctx context.Context, s *session, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return badInput{err}
	}
	defer safedir.Close(file)
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return badInputf("%s is not a file", args[0])
	}
	imported, err := s.api.ImportSoftware(ctx, file, info.Size())
	if err != nil {
		return err
	}
	return s.print(client.List[client.ImportedSoftware]{Items: imported}, func() {
		rows := make([][]any, len(imported))
		for i, one := range imported {
			state := "imported"
			if one.Present {
				state = "already there"
			}
			rows[i] = []any{one.Name, one.Version, humanize.IBytes(uint64(one.Archive.Size)), state}
		}
		s.out.Table("SOFTWARE\tVERSION\tSIZE\tSTATE", rows)
	})
}
