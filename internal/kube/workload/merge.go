package workload

import "encoding/json"

// Merge lays each of layers over those before it: maps by key, and anything else whole.
func Merge[T any](layers ...T) (result T, err error) {
	merged := map[string]any{}
	for _, layer := range layers {
		var fields map[string]any
		if err := convert(layer, &fields); err != nil {
			return result, err
		}
		mergeInto(merged, fields)
	}
	err = convert(merged, &result)
	return result, err
}

func mergeInto(below, above map[string]any) {
	for key, value := range above {
		inner, isMap := value.(map[string]any)
		// An empty map says "none", as in cpu: {}.
		if old, wasMap := below[key].(map[string]any); isMap && wasMap && (len(inner) > 0 || key != "cpu") {
			mergeInto(old, inner)
		} else {
			below[key] = value
		}
	}
}

func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
