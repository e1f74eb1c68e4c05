package layout

import (
	"github.com/google/uuid"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// Where a record comes from.
const (
	OfService = "service"
	OfClaim   = "claim"
	OfFile    = "file"
)

// Published is a record, with what is known about its provider.
type Published struct {
	// Record is nil while a mistake keeps it from being rendered.
	Record render.Record
	// Kind is the name of the service behind it. It is empty for one written by hand.
	Kind, Origin string
}

// Claim is a private part of a service that a cluster holds. It is stored.
type Claim struct {
	ID string `json:"id"`
	// Type is what the cluster file calls it, and Provider the full name of a record.
	Type     string `json:"type"`
	Provider string `json:"provider"`
	// Owner is the service whose pack asked for it. It is empty for a claim of the cluster file.
	Owner string `json:"owner,omitempty"`
}

// ReleasedClaim has left the cluster file, and is remembered until it has been deleted.
type ReleasedClaim struct {
	Claim
	Name string `json:"name"`
}

// source is a record that something in the file can name.
type source struct {
	Published
	// service is the one of this cluster that must be rendered and started first, if any.
	service *Service
	// provider is set for a claim.
	provider *source
	// at is where the file asks for it, unless it is another cluster's.
	at yamlfile.Place
}

// findRecords gathers the cluster's own records. Those of services and claims are filled in later.
func (b *builder) findRecords() {
	for name, service := range b.services {
		b.sources[name] = &source{Published: Published{Kind: name, Origin: OfService}, service: service, at: service.at}
	}
	for name, written := range b.file.Records {
		record := render.Record{}
		for key, value := range written {
			record[key] = b.resolveSecrets(value, b.file.At("records", name, key))
		}
		b.sources[name] = &source{Published: Published{Record: record, Origin: OfFile}, at: b.file.At("records", name)}
	}
	for name := range b.file.Claims {
		b.sources[name] = &source{Published: Published{Origin: OfClaim}, at: b.file.At("claims", name)}
	}
	for _, name := range sortedKeys(b.file.Claims) {
		b.claim(name)
	}
}

func (b *builder) claim(name string) {
	what, written := b.file.Claims[name].Parts()
	at, claimer := b.file.At("claims", name, what), b.Claimers[what]
	if written == "" {
		return
	}
	if claimer == nil {
		at.Errorf("a %q cannot be claimed%s", what, suggest.Hint(what, sortedKeys(b.Claimers)))
		return
	}
	providerName := discovery.ParseName(written, b.file.Name)
	provider := b.find(providerName, claimer.Kind(), "the "+what+" "+name, at)
	if provider == nil {
		return
	}
	if provider.Origin == OfClaim {
		at.Errorf("%s is a claim itself, and deleting it would delete this one; name its provider", written)
		return
	}
	b.addClaim(name, Claim{Type: what, Provider: providerName.String()}, provider)
}

func (b *builder) addClaim(name string, claim Claim, provider *source) {
	own := b.sources[name]
	b.Choices.Claims[name], own.Kind, own.service, own.provider = claim, b.Claimers[claim.Type].Kind(), provider.service, provider
}

// find returns a record of the given kind, or reports why there is none. The asker completes "... needs".
func (b *builder) find(name discovery.Name, kind, asker string, at yamlfile.Place) *source {
	found := b.sources[name.Record]
	switch {
	case name.Cluster != b.file.Name:
		found = b.importRecord(name, asker, at)
	case found != nil, b.unusable[name.Record]:
	case name.Record == kind:
		at.Errorf("%s needs %s; add `%[2]s: {}` to the services, or name another record", asker, kind)
	default:
		at.Errorf("this cluster has no record %q%s", name.Record, suggest.Hint(name.Record, sortedKeys(b.sources)))
	}
	if found != nil && found.Kind != "" && found.Kind != kind {
		at.Errorf("%s needs a record of %s here, not of %s", asker, kind, found.Kind)
		return nil
	}
	return found
}

func (b *builder) importRecord(name discovery.Name, asker string, at yamlfile.Place) *source {
	published, err := b.Lookup(name)
	if err != nil {
		at.Errorf("%s needs %s, so name another record or take it out of the file: %v", asker, name, err)
		return nil
	}
	b.Imports[name.String()] = digest.OfJSON(published.Record)
	return &source{Published: published}
}

// deriveClaims fills in the records of the claims whose providers have theirs by now.
func (b *builder) deriveClaims() {
	for name, claim := range b.Choices.Claims {
		own := b.sources[name]
		if own.provider == nil || own.provider.Record == nil {
			continue
		}
		claim.ID = b.claimID(name, claim, own.provider.Record)
		b.Choices.Claims[name] = claim
		var err error
		if own.Record, err = b.Claimers[claim.Type].Record(own.provider.Record, claim.ID); err != nil {
			own.at.Errorf("cannot claim a %s of %s: %v", claim.Type, claim.Provider, err)
		}
		own.provider = nil
	}
}

// claimID finds a claim's data again wherever it can: when a failed apply is taken back,
// and when the provider's record has merely been renamed.
func (b *builder) claimID(name string, wanted Claim, provider render.Record) string {
	for _, held := range append([]ReleasedClaim{{Claim: b.Previous.Claims[name], Name: name}}, b.Released...) {
		if held.Name != name || held.Type != wanted.Type {
			continue
		}
		record, err := b.Claimers[held.Type].Record(provider, held.ID)
		if held.Provider == wanted.Provider || err == nil && digest.OfJSON(record) == b.Made[held.ID] {
			return held.ID
		}
	}
	return uuid.NewString()
}
