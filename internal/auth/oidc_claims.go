package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// withUserInfo completes the claims of an ID token that lacks the name or the roles. In this
// flow, OpenID Connect Core 5.4 has a provider give the scopes' claims at its UserInfo endpoint.
func (o *OIDC) withUserInfo(ctx context.Context, provider *oidc.Provider, access *oauth2.Token, subject string, signed map[string]any) (map[string]any, error) {
	if signed[o.config.UserClaim] != nil && o.rolesClaim(signed) != nil || provider.UserInfoEndpoint() == "" {
		return signed, nil
	}
	claims := map[string]any{}
	info, err := provider.UserInfo(oidc.ClientContext(ctx, o.web), oauth2.StaticTokenSource(access))
	if err == nil {
		err = info.Claims(&claims)
	}
	if err != nil {
		// A provider's description can quote the access token.
		cause := strings.ReplaceAll(err.Error(), access.AccessToken, "...")
		return nil, refusal{ErrProvider, fmt.Sprintf("the OIDC provider's ID token lacks the claim %s or %s, and its UserInfo endpoint failed: %.300s",
			o.config.UserClaim, o.config.RolesClaim, cause)}
	}
	if info.Subject != subject || claims == nil {
		return signed, nil // it is not known to be about this user
	}
	// The token can have the object that holds the roles, and lack them.
	roles := o.rolesClaim(signed)
	if roles == nil {
		roles = o.rolesClaim(claims)
	}
	for name, claim := range signed {
		if claim != nil {
			claims[name] = claim
		}
	}
	claims[o.config.RolesClaim] = roles
	return claims, nil
}

func (o *OIDC) rolesClaim(claims map[string]any) any {
	claim, found := claims[o.config.RolesClaim] // a name can itself hold dots
	if !found {
		claim = claims
		for name := range strings.SplitSeq(o.config.RolesClaim, ".") {
			object, _ := claim.(map[string]any)
			claim = object[name]
		}
	}
	return claim
}

func (o *OIDC) rolesIn(claims map[string]any) (roles Roles) {
	claim := o.rolesClaim(claims)
	values, isList := claim.([]any)
	if !isList {
		values = []any{claim}
	}
	for _, value := range values {
		text, _ := value.(string)
		roles = append(roles, o.roles[text]...)
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}
