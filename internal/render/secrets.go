package render

import (
	"encoding/json"
	"slices"

	"howdah.dev/howdah/internal/secret"
)

// holdsToken looks at all the ways in which a secret can get into a service.
func (input Input) holdsToken() bool {
	for _, members := range input.Members {
		if slices.ContainsFunc(members, func(member Member) bool { return anyToken(member.Overrides) }) {
			return true
		}
	}
	return anyToken(input.Config) || anyToken(input.Records) || anyToken(input.Surroundings.Config)
}

func anyToken[Values ~map[string]string](groups map[string]Values) bool {
	for _, values := range groups {
		for _, value := range values {
			if secret.In(value) {
				return true
			}
		}
	}
	return false
}

// listSecrets tells each instance which values it needs, so that no host gets any other.
func (o *Output) listSecrets() {
	inFile := map[string][]string{}
	for sum, content := range o.Files {
		inFile[sum] = secret.IDs(string(content))
	}
	var checks []Check
	if o.Check != nil {
		checks = append([]Check{*o.Check}, o.Check.Spares...)
	}
	for i := range o.Instances {
		instance := &o.Instances[i]
		parts := []any{instance}
		for _, check := range checks {
			if check.On == instance.Ref {
				parts = append(parts, check.Run)
			}
		}
		for _, command := range o.Commands {
			if command.Component == instance.Component {
				parts = append(parts, command.Runs[instance.Host])
			}
		}
		text, _ := json.Marshal(parts) // they are plain data
		ids := secret.IDs(string(text))
		for _, file := range instance.Files {
			ids = append(ids, inFile[file.Digest]...)
		}
		slices.Sort(ids)
		instance.Secrets = slices.Compact(ids)
	}
}
