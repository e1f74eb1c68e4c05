package cli

import (
	"context"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/rebind"
)

type update struct {
	file      string
	versions  []string
	signature *string
	stacks    *stackFlag
}

func storeUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update RELEASE... (--file FILE | --to VERSION)", Short: "Replace an active pack with another version, and keep its bindings", Args: cobra.MinimumNArgs(1),
		Example: "  howdah store update nginx --file nginx-1.1.tar.gz\n  howdah store update base nginx --to 2.0,1.1",
	}
	u := &update{signature: signatureFlag(command), stacks: bindFlag(command)}
	command.Flags().StringVarP(&u.file, "file", "f", "", "the new version: an archive, a bundle or a folder")
	command.Flags().StringSliceVar(&u.versions, "to", nil, "a `VERSION` that is imported already, for each release")
	command.MarkFlagsOneRequired("file", "to")
	command.MarkFlagsMutuallyExclusive("file", "to")
	command.MarkFlagsMutuallyExclusive("signature", "to")
	return changeCommand(command, u.plan)
}

func (u *update) plan(ctx context.Context, s *session, args []string, maintenance bool) (plan client.StorePlan, err error) {
	releases, err := s.api.Releases(ctx)
	if err != nil {
		return plan, err
	}
	old := make([]client.Release, len(args))
	for i, arg := range args {
		if old[i], err = findRelease(releases, arg, isImported, isActive); err != nil {
			return plan, err
		}
	}
	var successors []client.UploadedPack
	if u.file == "" {
		successors, err = u.imported(releases, old)
	} else {
		successors, err = u.uploaded(ctx, s, old)
	}
	if err != nil {
		return plan, err
	}
	bindings, err := u.bindings(ctx, s, old, successors)
	if err != nil {
		return plan, err
	}
	return s.api.PlanStoreMutation(ctx, client.StoreMutation{
		Action: client.StoreActionUpdate, ArchiveDigests: digestsOf(successors), Bindings: bindings, Activate: true, Maintenance: maintenance,
		ReleaseIDs: distinct(old, func(release client.Release) string { return release.ID }),
	})
}

func (u *update) imported(releases, old []client.Release) ([]client.UploadedPack, error) {
	if len(u.versions) != len(old) {
		return nil, badInputf("--to needs one version for each release, in the same order")
	}
	successors := make([]client.UploadedPack, len(old))
	for i, release := range old {
		successor, err := findRelease(releases, release.Name+"/"+u.versions[i])
		if err != nil {
			return nil, err
		}
		successors[i] = rebind.AsPack(successor)
	}
	return successors, nil
}

// uploaded takes from a bundle only the packs that were named.
func (u *update) uploaded(ctx context.Context, s *session, old []client.Release) ([]client.UploadedPack, error) {
	packs, err := s.upload(ctx, u.file, *u.signature)
	if err != nil {
		return nil, err
	}
	successors := make([]client.UploadedPack, len(old))
	for i, release := range old {
		switch named := only(packs, func(pack client.UploadedPack) bool { return pack.Name == release.Name }); len(named) {
		case 0:
			return nil, badInputf("%s holds no pack %s", u.file, release.Name)
		case 1:
			successors[i] = named[0]
		default:
			return nil, badInputf("%s holds several versions of %s; import it, and choose one with --to", u.file, release.Name)
		}
	}
	if left := len(packs) - len(digestsOf(successors)); left > 0 {
		s.notice.Line("Note: this leaves out %s of the bundle; `howdah store import` takes them all.", view.Count(left, "other pack"))
	}
	return successors, nil
}

// bindings moves each binding of the old releases to their successors, and adds those of --stack.
func (u *update) bindings(ctx context.Context, s *session, old []client.Release, successors []client.UploadedPack) (bindings []client.ExtensionBinding, err error) {
	current, err := s.api.ExtensionBindings(ctx)
	if err != nil {
		return nil, err
	}
	if len(*u.stacks) > 0 {
		if bindings, err = s.bindingsFor(ctx, successors, *u.stacks); err != nil {
			return nil, err
		}
	}
	return rebind.Move(bindings, current, old, successors), nil
}
