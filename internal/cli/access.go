package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cli/view"
)

const (
	joinTokenLife = time.Hour
	linkLife      = 10 * time.Minute
	apiTokenLife  = 90 * 24 * time.Hour
)

func loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "login", Short: "Log in, and remember the server for later commands", Args: cobra.NoArgs,
		Long: "Log in, and remember the server for later commands.\nWithout a terminal, the password is read from standard input.",
	}
	user := command.Flags().String("user", "admin", "the user's name")
	browser := command.Flags().Bool("browser", false, "log in at the console, as a user of an OIDC provider must, and bring a code from there")
	command.MarkFlagsMutuallyExclusive("user", "browser")
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		token, err := s.logIn(ctx, *user, *browser)
		if err != nil {
			return err
		}
		s.connection.Token = token.Secret
		if err := s.connection.save(); err != nil {
			return fmt.Errorf("cannot save the login: %w", err)
		}
		if os.Getenv("HOWDAH_TOKEN") != "" {
			s.notice.Line("HOWDAH_TOKEN is set, and is used instead of this login until you unset it.")
		}
		return s.print(token, func() {
			s.out.Line("Logged in to %s as %s, until %s.", s.api.Server(), token.User, view.Time(token.ExpiresAt))
		})
	})
}

func (s *session) logIn(ctx context.Context, user string, browser bool) (client.Token, error) {
	prompt := fmt.Sprintf("Password of %s at %s: ", user, s.api.Server())
	if browser {
		s.notice.Line("Open %s/login/cli in a browser, on any machine.", s.api.Server())
		prompt = "The code that it shows: "
	}
	secret, err := askSecret(ctx, prompt)
	switch {
	case err != nil:
		return client.Token{}, err
	case browser:
		return s.api.LoginByLink(ctx, strings.TrimSpace(secret))
	}
	return s.api.Login(ctx, client.Credentials{User: user, Password: secret})
}

func consoleCommand() *cobra.Command {
	command := &cobra.Command{Use: "console", Short: "Print a link that logs a browser in, once and within ten minutes", Args: cobra.NoArgs}
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		link, err := s.api.ConsoleLink(ctx, linkLife)
		if err != nil {
			return err
		}
		return s.print(map[string]string{"url": link}, func() { s.out.Line("%s", link) })
	})
}

func passwordCommand() *cobra.Command {
	command := &cobra.Command{Use: "password", Short: "Change your password", Args: cobra.NoArgs}
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) (err error) {
		var change client.PasswordChange
		if change.Current, err = askSecret(ctx, "Current password: "); err != nil {
			return err
		}
		if change.New, err = askNewPassword(ctx); err != nil {
			return err
		}
		if err := s.api.ChangePassword(ctx, change); err != nil {
			return err
		}
		return s.done("The password has changed. Log in again.")
	})
}

func tokenCommand() *cobra.Command {
	list := clientCommand(&cobra.Command{Use: "list", Short: "List tokens", Args: cobra.NoArgs}, func(ctx context.Context, s *session, _ []string) error {
		tokens, err := s.api.Tokens(ctx)
		if err != nil {
			return err
		}
		return s.print(client.List[client.Token]{Items: tokens}, func() {
			rows := make([][]any, len(tokens))
			for i, token := range tokens {
				rows[i] = []any{token.ID, token.Kind, token.User, view.Time(token.ExpiresAt), token.Host, strings.Join(token.Roles, ","), token.Note}
			}
			s.out.Table("ID\tKIND\tUSER\tEXPIRES\tHOST\tROLES\tNOTE", rows)
		})
	})
	revoke := &cobra.Command{Use: "revoke ID", Short: "End a token; hosts that joined with it stay", Args: cobra.ExactArgs(1)}
	clientCommand(revoke, func(ctx context.Context, s *session, args []string) error {
		if err := s.api.RevokeToken(ctx, args[0]); err != nil {
			return err
		}
		return s.done("Revoked the token %s.", args[0])
	})
	return group("token", "Make and revoke tokens for agents and scripts", createTokenCommand(), list, revoke)
}

func createTokenCommand() *cobra.Command {
	command := &cobra.Command{Use: "create", Short: "Make a token that lets agents join, or with --api one for scripts", Args: cobra.NoArgs}
	var wanted client.TokenRequest
	forAPI := command.Flags().Bool("api", false, "make a token for HOWDAH_TOKEN instead")
	life := command.Flags().Duration("ttl", 0, "how long it lasts (default 1h, or 2160h with --api, where 0 means for ever)")
	command.Flags().StringVar(&wanted.Host, "host", "", "admit only this host, even if one has joined under its name before")
	command.Flags().StringVar(&wanted.Note, "note", "", "what it is for")
	command.Flags().StringSliceVar(&wanted.Roles, "role", nil, "with --api, narrow it to "+rolesHelp+" (default all of yours)")
	command.MarkFlagsMutuallyExclusive("api", "host")
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		usual := joinTokenLife
		if wanted.Kind = client.TokenJoin; *forAPI {
			wanted.Kind, usual = client.TokenAPI, apiTokenLife
		}
		if !command.Flags().Changed("ttl") {
			*life = usual
		}
		if *life != 0 && *life < time.Second {
			return badInputf("--ttl must be a second or more")
		}
		wanted.TTLSeconds = int64(life.Seconds())
		token, err := s.api.CreateToken(ctx, wanted)
		if err != nil {
			return err
		}
		return s.print(token, func() { s.out.Line("%s", token.Secret) })
	})
}
