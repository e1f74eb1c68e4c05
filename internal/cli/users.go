package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/cli/view"
)

const rolesHelp = "viewer, viewer:CLUSTER, operator:CLUSTER or administrator"

func userCommand() *cobra.Command {
	named := func(use, short string, run func(ctx context.Context, s *session, name string) error) *cobra.Command {
		return clientCommand(&cobra.Command{Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1)}, func(ctx context.Context, s *session, args []string) error {
			return run(ctx, s, args[0])
		})
	}
	var roles []string
	add := named("add", "Add a user, and ask for the password", func(ctx context.Context, s *session, name string) error {
		if _, err := auth.ParseRoles(roles...); err != nil { // before anyone types a password twice
			return err
		}
		password, err := askNewPassword(ctx)
		if err != nil {
			return err
		}
		return s.showUser(s.api.AddUser(ctx, client.UserRequest{Name: name, Password: password, Roles: roles}))
	})
	add.Flags().StringSliceVar(&roles, "role", nil, rolesHelp+"; give several for more")
	cobra.CheckErr(add.MarkFlagRequired("role"))

	return group("user", "Manage users and their roles", add,
		clientCommand(&cobra.Command{Use: "list", Short: "List the users", Args: cobra.NoArgs}, listUsers),
		clientCommand(&cobra.Command{Use: "roles NAME ROLE...", Short: "Replace a user's roles: " + rolesHelp, Args: cobra.MinimumNArgs(2)},
			func(ctx context.Context, s *session, args []string) error {
				return s.showUser(s.api.ChangeUser(ctx, args[0], client.UserChange{Roles: splitRoles(args[1:])}))
			}),
		named("password", "Set a user's password", func(ctx context.Context, s *session, name string) error {
			password, err := askNewPassword(ctx)
			if err == nil {
				err = s.api.SetPassword(ctx, name, password)
			}
			if err != nil {
				return err
			}
			return s.done("The password of %s has changed, and their logins have ended. API tokens still work.", name)
		}),
		named("disable", "Refuse a user and their tokens", func(ctx context.Context, s *session, name string) error {
			return s.showUser(s.api.ChangeUser(ctx, name, client.UserChange{Disabled: new(true)}))
		}),
		named("enable", "Let a disabled user in again", func(ctx context.Context, s *session, name string) error {
			return s.showUser(s.api.ChangeUser(ctx, name, client.UserChange{Disabled: new(false)}))
		}),
		named("remove", "Remove a user, and end their tokens", func(ctx context.Context, s *session, name string) error {
			if err := s.api.RemoveUser(ctx, name); err != nil {
				return err
			}
			return s.done("Removed the user %s.", name)
		}))
}

func splitRoles(args []string) []string { return strings.Split(strings.Join(args, ","), ",") }

func listUsers(ctx context.Context, s *session, _ []string) error {
	users, err := s.api.Users(ctx)
	if err != nil {
		return err
	}
	return s.print(client.List[client.User]{Items: users}, func() { printUsers(s.out, users...) })
}

func (s *session) showUser(user client.User, err error) error {
	if err != nil {
		return err
	}
	return s.print(user, func() { printUsers(s.out, user) })
}

func printUsers(out view.Printer, users ...client.User) {
	rows := make([][]any, len(users))
	for i, user := range users {
		login := "password"
		if user.Disabled {
			login = "disabled"
		} else if user.OIDC {
			login = "OIDC"
		}
		rows[i] = []any{user.Name, login, strings.Join(user.Roles, ",")}
	}
	out.Table("NAME\tLOGIN\tROLES", rows)
}
