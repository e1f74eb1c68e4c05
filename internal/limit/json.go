package limit

import "fmt"

// Depth is how far the lists and objects of JSON and YAML may nest.
const Depth = 64

// CheckJSON refuses a text that nests too deeply, and leaves all other mistakes to its decoder.
func CheckJSON(text []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > Depth {
				return fmt.Errorf("the JSON nests more than %d levels deep, at byte %d", Depth, i+1)
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return nil
}
