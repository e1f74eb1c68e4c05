package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/rebind"
)

// stackFlag collects the stacks of a flag that can be repeated.
type stackFlag []client.Stack

func (f *stackFlag) Set(text string) error {
	stack, valid := mpack.ParseStack(text)
	if !valid {
		return errors.New("write NAME/VERSION, as in HOWDAH/1.0")
	}
	*f = append(*f, client.Stack(stack))
	return nil
}

func (f *stackFlag) String() string { return stackList(*f) }
func (f *stackFlag) Type() string   { return "NAME/VERSION" }

// admits reports whether a stack was given, or none was.
func (f *stackFlag) admits(stack client.Stack) bool {
	return len(*f) == 0 || slices.Contains(*f, stack)
}

func stackList(stacks []client.Stack) string {
	return strings.Join(distinct(stacks, client.Stack.String), ", ")
}

func bindFlag(command *cobra.Command) *stackFlag {
	var stacks stackFlag
	command.Flags().Var(&stacks, "stack", "a stack to bind extensions to, where several would fit; can be repeated")
	return &stacks
}

func storeBindCommand() *cobra.Command {
	command := &cobra.Command{Use: "bind RELEASE", Short: "Attach a pack's extensions to a stack", Args: cobra.ExactArgs(1)}
	command.Long = command.Short + ".\nThe addons and extensions of a pack from before Ambari 3.1 can be bound to any stack."
	command.Example = "  howdah store bind solr-ambari-mpack --stack HOWDAH/1.0"
	stacks := bindFlag(command)
	return changeCommand(command, func(ctx context.Context, s *session, args []string, maintenance bool) (client.StorePlan, error) {
		release, err := s.release(ctx, args[0], isImported, isActive)
		if err != nil {
			return client.StorePlan{}, err
		}
		if len(release.Extensions) == 0 {
			return client.StorePlan{}, badInputf("%s has no extension to bind; `howdah store enable %[1]s` is all that it needs", release.ID)
		}
		bindings, err := s.bindingsFor(ctx, []client.UploadedPack{rebind.AsPack(release)}, *stacks)
		if err != nil {
			return client.StorePlan{}, err
		}
		if len(bindings) == 0 {
			return client.StorePlan{}, badInputf("%s adds its services to the stack without a binding; `howdah store enable %[1]s` is all that it needs", release.ID)
		}
		return s.api.PlanStoreMutation(ctx, client.StoreMutation{
			Action: client.StoreActionBind, ReleaseIDs: []string{release.ID}, Bindings: bindings, Activate: true, Maintenance: maintenance,
		})
	})
}

func storeUnbindCommand() *cobra.Command {
	command := &cobra.Command{Use: "unbind RELEASE", Short: "Detach a pack's extensions from stacks", Args: cobra.ExactArgs(1)}
	var stacks stackFlag
	command.Flags().Var(&stacks, "stack", "only from this stack; can be repeated")
	return changeCommand(command, func(ctx context.Context, s *session, args []string, maintenance bool) (client.StorePlan, error) {
		release, err := s.release(ctx, args[0], isImported, isActive)
		if err != nil {
			return client.StorePlan{}, err
		}
		bindings, err := s.api.ExtensionBindings(ctx)
		if err != nil {
			return client.StorePlan{}, err
		}
		bindings = only(bindings, func(b client.ExtensionBinding) bool { return rebind.Supplies(release, b) && stacks.admits(b.Stack()) })
		if len(bindings) == 0 {
			return client.StorePlan{}, badInputf("%s is not bound to %s", release.ID, cmp.Or(stacks.String(), "any stack"))
		}
		return s.api.PlanStoreMutation(ctx, client.StoreMutation{
			Action: client.StoreActionUnbind, ReleaseIDs: []string{release.ID}, Bindings: bindings, Activate: true, Maintenance: maintenance,
		})
	})
}

// bindingsFor binds each extension of some packs to the chosen stacks or, given none, to the one that it fits.
func (s *session) bindingsFor(ctx context.Context, packs []client.UploadedPack, chosen []client.Stack) (bindings []client.ExtensionBinding, err error) {
	extensions := rebind.Extensions(packs)
	if len(extensions) == 0 {
		return nil, nil
	}
	near, far := chosen, []client.Stack(nil)
	if len(chosen) == 0 {
		if near, far, err = s.knownStacks(ctx, packs); err != nil {
			return nil, err
		}
	}
	for _, name := range distinct(extensions, func(extension client.StackExtension) string { return extension.Name }) {
		fitting, added := rebind.Bind(extensions, name, near), rebind.Added(extensions, name, near)
		if len(chosen) > 0 || len(fitting) == 0 && !added {
			fitting = rebind.BindAnywhere(extensions, name, near)
		}
		if len(fitting) == 0 && !added {
			fitting = rebind.Bind(extensions, name, far)
		}
		switch {
		case len(fitting) == 0 && added:
		case len(fitting) == 0:
			return nil, misfit(extensions, name, chosen)
		case len(fitting) > 1 && len(chosen) == 0:
			stacks := distinct(fitting, func(b client.ExtensionBinding) string { return b.Stack().String() })
			return nil, badInputf("the extension %s fits several stacks; choose with --stack from %s", name, strings.Join(stacks, ", "))
		}
		bindings = append(bindings, fitting...)
	}
	return bindings, nil
}

// knownStacks returns those that are in effect or come with the packs, and those that a dependency could bring.
func (s *session) knownStacks(ctx context.Context, packs []client.UploadedPack) (near, far []client.Stack, err error) {
	if near, err = s.api.Stacks(ctx); err != nil {
		return nil, nil, err
	}
	for _, pack := range packs {
		near = append(near, pack.Stacks...)
	}
	releases, err := s.api.Releases(ctx)
	for _, release := range only(releases, isImported) {
		far = append(far, release.Stacks...)
	}
	return near, far, err
}

func misfit(extensions []client.StackExtension, name string, chosen []client.Stack) error {
	var wanted []client.Stack
	for _, extension := range extensions {
		if extension.Name == name {
			wanted = append(wanted, extension.MinimumStacks...)
		}
	}
	switch {
	case len(wanted) == 0:
		return badInputf("the extension %s names no stack that it fits", name)
	case len(chosen) > 0:
		return badInputf("the extension %s does not fit %s: it is for %s, or a later version", name, stackList(chosen), stackList(wanted))
	}
	return badInputf("the extension %s is for %s, or a later version; import a pack that provides such a stack first", name, stackList(wanted))
}
