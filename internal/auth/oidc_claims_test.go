package auth

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

func TestUserInfoGivesTheRolesThatATokenLacks(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"sub": "7", "email": "tess@example.com", "access": {"howdah": ["admins"]}}`))
	}))
	defer web.Close()
	provider := (&oidc.ProviderConfig{UserInfoURL: web.URL}).NewProvider(t.Context())
	o := &OIDC{
		config: OIDCConfig{UserClaim: "email", RolesClaim: "access.howdah"}, web: web.Client(),
		roles: map[string]Roles{"admins": {Administrator}, "staff": {Viewer}},
	}
	for token, want := range map[string]Role{
		`{"access": {"other": ["staff"]}}`:  Administrator,
		`{"access": null, "email": null}`:   Administrator,
		`{"access": {"howdah": ["staff"]}}`: Viewer,
	} {
		var signed map[string]any
		if err := json.Unmarshal([]byte(token), &signed); err != nil {
			t.Fatal(err)
		}
		claims, err := o.withUserInfo(t.Context(), provider, &oauth2.Token{AccessToken: "access"}, "7", signed)
		if err != nil || claims["email"] != "tess@example.com" || !slices.Equal(o.rolesIn(claims), Roles{want}) {
			t.Errorf("%s gives %v and %v, and not the role %s", token, claims, err, want)
		}
	}
}
