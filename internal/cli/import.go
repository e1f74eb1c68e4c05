package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/builtin"
	"howdah.dev/howdah/internal/httpapi"
)

func importCommand() *cobra.Command {
	return group("import", "Write a cluster file from what another tool uses", importBlueprintCommand())
}

func importBlueprintCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "blueprint BLUEPRINT TEMPLATE", Short: "Write the cluster file for an Ambari blueprint and its cluster creation template", Args: cobra.ExactArgs(2),
		Long: `Write the cluster file for an Ambari blueprint and its cluster creation template, and list
all that has no equivalent. Passwords become secrets, whose values the file reads from variables.

If you are logged in to a server, its packs and hosts are used. Otherwise the built-in packs are.`,
		Example: "  howdah import blueprint blueprint.json template.json --name analytics -o analytics.yaml",
	}
	var wanted client.ConversionRequest
	command.Flags().StringVar(&wanted.Cluster, "name", "", "the cluster's name (default the one in the template, or else the blueprint's)")
	output := command.Flags().StringP("output", "o", "", "write to this new `FILE` instead of standard output")
	offline := command.Flags().Bool("offline", false, "ask no server, even if you are logged in")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) (err error) {
		if wanted.Blueprint, err = readInput(args[0]); err != nil {
			return badInputf("cannot read the blueprint: %w", err)
		}
		if wanted.Template, err = readInput(args[1]); err != nil {
			return badInputf("cannot read the template: %w", err)
		}
		var converted client.Conversion
		if *offline || s.connection.Token == "" && !command.Flags().Changed("server") {
			converted, err = convertOffline(wanted)
		} else if converted, err = s.api.ConvertBlueprint(ctx, wanted); errors.Is(err, client.ErrUnreachable) {
			err = fmt.Errorf("%w\n--offline converts without it, for the built-in packs", err)
		}
		if err != nil {
			return err
		}
		if *output == "" {
			err = s.printExactly(converted, converted.File)
		} else if err = writeNew(*output, converted.File); err == nil {
			err = s.print(converted, func() {})
		}
		if err == nil && !s.json {
			s.tellConversion(converted)
		}
		return err
	})
}

func convertOffline(wanted client.ConversionRequest) (client.Conversion, error) {
	services, err := builtin.Services()
	if err != nil {
		return client.Conversion{}, err
	}
	converted, err := blueprint.Convert(blueprint.Offline(services), wanted.Cluster, wanted.Blueprint, wanted.Template)
	if errors.Is(err, blueprint.ErrInvalid) {
		err = badInput{err}
	}
	return httpapi.ToConversion(converted), err
}

// writeNew spares a file that is there, which someone may have edited since an earlier import.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return badInputf("cannot create the cluster file: %w", err)
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (s *session) tellConversion(converted client.Conversion) {
	if len(converted.Omissions) > 0 {
		s.notice.Line("The cluster file lacks the following, or has it in another way:")
	}
	for _, omission := range converted.Omissions {
		s.notice.Line("  %s\n      %s", strings.Join(omission.What, ", "), omission.Why)
	}
	if len(converted.Secrets) > 0 {
		s.notice.Line("Passwords are not in it. Set these variables where you first plan and apply it:")
	}
	for _, secret := range converted.Secrets {
		s.notice.Line("  %s (%s)", secret.Env, secret.From)
	}
}
