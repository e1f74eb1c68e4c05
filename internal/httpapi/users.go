package httpapi

import (
	"context"
	"fmt"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/auth"
)

type byUser struct {
	User string `path:"user"`
}

type userWithBody[T any] struct {
	User string `path:"user"`
	Body T
}

type auditLogInput struct {
	User    string    `query:"user"`
	Cluster string    `query:"cluster"`
	Outcome string    `query:"outcome" enum:"done,refused,failed,unknown"`
	Since   time.Time `query:"since"`
	Before  int64     `query:"before" minimum:"0" doc:"Leaves out the entry with this ID, and all later ones."`
	Limit   int       `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

func (a *api) userRoutes() {
	answer(a, route("list-users", "GET /users", "List the users"), func(ctx context.Context, _ *struct{}) (client.List[client.User], error) {
		users, err := a.Auth.Users(ctx)
		return listOf(users, toUser), err
	})

	answer(a, route("add-user", "POST /users", "Add a user with a password"), func(ctx context.Context, in *struct{ Body client.UserRequest }) (client.User, error) {
		roles, err := auth.ParseRoles(in.Body.Roles...)
		if err != nil {
			return client.User{}, err
		}
		added, err := a.Auth.AddUser(ctx, in.Body.Name, in.Body.Password, roles)
		return noted(ctx, added, err)
	})

	answer(a, route("change-user", "PATCH /users/{user}", "Change a user's roles, or disable or enable them"),
		func(ctx context.Context, in *userWithBody[client.UserChange]) (client.User, error) {
			roles, err := auth.ParseRoles(in.Body.Roles...)
			if err != nil {
				return client.User{}, err
			}
			change := auth.UserChange{Disabled: in.Body.Disabled}
			if len(roles) > 0 {
				change.Roles = &roles
			}
			changed, err := a.Auth.ChangeUser(ctx, in.User, change)
			return noted(ctx, changed, err)
		})

	perform(a, route("set-password", "PUT /users/{user}/password", "Set a user's password"), func(ctx context.Context, in *userWithBody[client.NewPassword]) error {
		return a.Auth.SetPassword(ctx, in.User, in.Body.Password)
	})

	perform(a, route("remove-user", "DELETE /users/{user}", "Remove a user, and their tokens"), func(ctx context.Context, in *byUser) error {
		return a.Auth.RemoveUser(ctx, in.User)
	})

	perform(a, route("revoke-host", "POST /hosts/{host}/revoke", "Refuse a host's certificates"), func(ctx context.Context, in *byHost) error {
		return a.Fleet.Revoke(ctx, in.Host)
	})

	answer(a, route("list-audit-entries", "GET /audit", "Read the audit log, newest first"), func(ctx context.Context, in *auditLogInput) (client.List[client.AuditEntry], error) {
		entries, err := audit.List(ctx, a.DB, audit.Query(*in))
		return listOf(entries, toAuditEntry), err
	})
}

func noted(ctx context.Context, u auth.User, err error) (client.User, error) {
	if err == nil {
		access.Note(ctx, "", fmt.Sprintf("%s is %s: %s", u.Name, map[bool]string{true: "disabled", false: "enabled"}[u.Disabled], u.Roles))
	}
	return toUser(u), err
}

func toUser(u auth.User) client.User {
	return client.User{Name: u.Name, Roles: u.Roles.Strings(), Disabled: u.Disabled, OIDC: u.External, CreatedAt: u.CreatedAt}
}

func toAuditEntry(e audit.Entry) client.AuditEntry {
	return client.AuditEntry{
		ID: e.ID, Time: e.Time, User: e.User, TokenID: e.Token, Address: e.Address,
		Action: e.Action, Target: e.Target, Cluster: e.Cluster, Outcome: e.Outcome, Detail: e.Detail,
	}
}
