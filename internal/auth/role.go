package auth

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Role is what someone has, and also what a request needs.
type Role string

// The roles that name no cluster.
const (
	Viewer        Role = "viewer"
	Administrator Role = "administrator"
)

const (
	viewerPrefix   = "viewer:"
	operatorPrefix = "operator:"
	mostRoles      = 1000
)

var roleForm = regexp.MustCompile(`^(viewer|administrator|(viewer|operator):[a-z]([a-z0-9-]{0,38}[a-z0-9])?)$`)

// ViewerOf sees one cluster, and nothing else.
func ViewerOf(cluster string) Role { return Role(viewerPrefix + cluster) }

// OperatorOf changes one cluster, reads its secrets, and is a viewer of all.
func OperatorOf(cluster string) Role { return Role(operatorPrefix + cluster) }

func (r Role) operates() bool { return strings.HasPrefix(string(r), operatorPrefix) }

func (r Role) covers(needed Role) bool {
	views := needed == Viewer || strings.HasPrefix(string(needed), viewerPrefix)
	return r == needed || r == Administrator || views && (r == Viewer || r.operates())
}

// Roles add up.
type Roles []Role

// ParseRoles checks roles as people write them.
func ParseRoles(written ...string) (Roles, error) {
	if len(written) > mostRoles {
		return nil, invalid("a user or a token can have at most %d roles", mostRoles)
	}
	roles := make(Roles, len(written))
	for i, role := range written {
		if !roleForm.MatchString(role) {
			return nil, invalid("%.80q is not a role: use viewer, viewer:CLUSTER, operator:CLUSTER or administrator", role)
		}
		roles[i] = Role(role)
	}
	slices.Sort(roles)
	return slices.Compact(roles), nil
}

// Allow reports whether one of the roles covers the needed one.
func (roles Roles) Allow(needed Role) bool {
	return slices.ContainsFunc(roles, func(r Role) bool { return r.covers(needed) })
}

// OperateAny reports whether the roles let some cluster be changed.
func (roles Roles) OperateAny() bool {
	return roles.Allow(Administrator) || slices.ContainsFunc(roles, Role.operates)
}

// within returns what both sets of roles allow.
func (roles Roles) within(others Roles) (shared Roles) {
	for _, role := range slices.Concat(roles, others, Roles{Viewer}) {
		if roles.Allow(role) && others.Allow(role) && !shared.Allow(role) {
			shared = append(shared, role)
		}
	}
	return shared
}

// Strings never returns nil.
func (roles Roles) Strings() []string {
	texts := make([]string, len(roles))
	for i, role := range roles {
		texts[i] = string(role)
	}
	return texts
}

// String is also the stored form.
func (roles Roles) String() string { return strings.Join(roles.Strings(), " ") }

func storedRoles(text string) (roles Roles) {
	for role := range strings.FieldsSeq(text) {
		roles = append(roles, Role(role))
	}
	return roles
}

// Require returns ErrForbidden unless the token allows a role. The deed is what needs it.
func (t Token) Require(needed Role, deed string) error {
	if t.Roles.Allow(needed) {
		return nil
	}
	return t.Forbid(fmt.Sprintf("%s needs the role %.80s", deed, needed))
}

// Forbid returns an ErrForbidden that adds to a reason what the token has.
func (t Token) Forbid(reason string) error {
	holder, has := t.User, "no role"
	if t.Narrowed {
		holder = "this token of " + t.User
	}
	if len(t.Roles) > 0 {
		has = "only " + strings.Join(t.Roles.Strings(), ", ")
	}
	return refusal{ErrForbidden, fmt.Sprintf("%s, and %s has %s", reason, holder, has)}
}

type (
	callerKey  struct{}
	addressKey struct{}
)

// WithCaller marks a context as that of a request by the holder of a token.
func WithCaller(ctx context.Context, t Token) context.Context {
	return context.WithValue(ctx, callerKey{}, t)
}

// Caller returns false for the server's own work.
func Caller(ctx context.Context) (Token, bool) {
	t, found := ctx.Value(callerKey{}).(Token)
	return t, found
}

// WithAddress says where the passwords that are checked with a context come from.
func WithAddress(ctx context.Context, remote string) context.Context {
	return context.WithValue(ctx, addressKey{}, remote)
}
