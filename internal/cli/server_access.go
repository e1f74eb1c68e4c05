package cli

import (
	"errors"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/server"
)

func addAccessFlags(command *cobra.Command, config *server.AccessConfig) {
	flags, oidc := command.Flags(), &config.OIDC
	oidc.ClientSecret = os.Getenv("HOWDAH_OIDC_CLIENT_SECRET")
	flags.StringVar(&oidc.Issuer, "oidc-issuer", "", "the `URL` of an OIDC provider through which users log in")
	flags.StringVar(&oidc.ClientID, "oidc-client-id", "", "the server's client there, whose secret is in $HOWDAH_OIDC_CLIENT_SECRET if it has one")
	flags.StringVar(&oidc.RedirectURL, "oidc-redirect-url", "", "the console's `URL` followed by "+auth.OIDCCallback)
	flags.StringSliceVar(&oidc.Scopes, "oidc-scope", []string{"email", "profile"}, "the scopes to ask for besides openid")
	flags.StringVar(&oidc.UserClaim, "oidc-user-claim", "email", "the claim that names a user")
	flags.StringVar(&oidc.RolesClaim, "oidc-roles-claim", "groups", "the claim whose values give roles")
	flags.StringArrayVar(&oidc.Roles, "oidc-role", nil, "`VALUE=ROLE`: gives a role to users whose claim has that value")
	command.MarkFlagsRequiredTogether("oidc-issuer", "oidc-client-id", "oidc-redirect-url", "oidc-role")
	flags.Var((*networksFlag)(&config.TrustedProxies), "trusted-proxy", "the IP or subnet of a proxy whose X-Forwarded-For is believed")
	flags.IntVar(&config.RequestRate, "max-request-rate", access.DefaultRate, "how many requests a second one token may send")
}

// networksFlag collects IPs and subnets.
type networksFlag []netip.Prefix

func (f *networksFlag) Set(text string) error {
	for written := range strings.SplitSeq(text, ",") {
		network, err := netip.ParsePrefix(written)
		if address, notOne := netip.ParseAddr(written); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return errors.New("write an IP, or a subnet such as 10.0.0.0/24")
		}
		*f = append(*f, network)
	}
	return nil
}

func (f *networksFlag) String() string { return "" }
func (f *networksFlag) Type() string   { return "SUBNET" }
