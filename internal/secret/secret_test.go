package secret_test

import (
	"encoding/xml"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/secret"
)

var (
	firstID, secondID = strings.Repeat("1", 32), strings.Repeat("a", 32)
	first, second     = secret.Token("db.pass-1", firstID), secret.Token("key", secondID)
)

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func fill(t *testing.T, values secret.Values, text string) string {
	t.Helper()
	filled, err := values.Fill(text)
	if err != nil {
		t.Fatal(err)
	}
	return filled
}

func TestReferencesBecomeTokensAndComeBack(t *testing.T) {
	const text = "{{secret.key}}_x {{{secret.db.pass-1}}}{{secret.key}} {{secret.Unknown}} {{secret}} {{port}} $1"
	resolved := secret.Resolve(text, map[string]string{"db.pass-1": firstID, "key": secondID})
	wantEqual(t, "names", secret.Referenced(text), []string{"key", "db.pass-1", "key", "Unknown"})
	wantEqual(t, "tokens", secret.Tokens(resolved), []string{first, second})
	wantEqual(t, "IDs", secret.IDs(resolved+secret.Escape(first, secret.XML)), []string{firstID, secondID})
	wantEqual(t, "tokens before and after", []bool{secret.In(text), secret.In(resolved)}, []bool{false, true})
	wantEqual(t, "masked", secret.Mask(resolved), "<secret key>_x {<secret db.pass-1>}<secret key> {{secret.Unknown}} {{secret}} {{port}} $1")
	wantEqual(t, "unresolved", secret.Unresolve(secret.Escape(resolved, secret.Shell)), text)
}

func TestAReferenceStandsAlone(t *testing.T) {
	for text, want := range map[string]bool{
		secret.Reference("a"): true, "{{ secret.a }}": true,
		"": false, "{{secret.}}": false, "{{secret.a}} ": false, "x{{secret.a}}": false, "{{secret.a}}{{secret.a}}": false,
	} {
		wantEqual(t, text, secret.IsReference(text), want)
	}
}

func TestEveryPropertyGetsAValidName(t *testing.T) {
	wantEqual(t, "the name", secret.NameFor("db", "Admin_Password"), "db.admin-password")
	for _, key := range []string{"é ü", strings.Repeat("k", 300)} {
		wantEqual(t, key, secret.ValidName(secret.NameFor("db", key)), true)
	}
	for _, name := range []string{"", "-a", "a_b", "A", "a\n", strings.Repeat("k", 101)} {
		wantEqual(t, name, secret.ValidName(name), false)
	}
}

func TestAValueIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, value := range []string{"hunt", "hunter\x00", "hunter\x1b", "hunter\xff", "hunter\f", "hunter\uffff", strings.Repeat("hunter", 11000)} {
		if err := secret.CheckValue(value); err == nil || strings.Contains(err.Error(), "hunt") {
			t.Errorf("%.20q gives %v", value, err)
		}
	}
	longest := strings.Repeat("x", 64<<10)
	wantEqual(t, "the longest value", secret.CheckValue(longest), nil)
	wantEqual(t, "a longer one", secret.CheckValue(longest+"x").Error(), "a secret can have at most 64 KiB")
	wantEqual(t, "a key of several lines", secret.CheckValue("-----BEGIN\r\n\té\n"), nil)
}

func TestFillNamesAMissingValueAndLeavesFilledOnesAlone(t *testing.T) {
	values := secret.Values{firstID: second}
	wantEqual(t, "a value that looks like a token", fill(t, values, first), second)
	if _, err := values.Fill(second + first); err == nil || !strings.Contains(err.Error(), "the secret key is missing") {
		t.Errorf("got %v", err)
	}
}

func awkwardValues() []string {
	fragments := []string{"a", " ", "\t", "\n", "\r\n", "'", `"`, `\`, "$(id)", "`", "$1", "<", "&amp;", "]]>", "é", "😀", "#", "=", "%s"}
	random := rand.New(rand.NewPCG(1, 1))
	values := make([]string, 100)
	for i := range values {
		for secret.CheckValue(values[i]) != nil || random.IntN(3) > 0 {
			values[i] += fragments[random.IntN(len(fragments))]
		}
	}
	return values
}

func TestAValueSurvivesAShellCommandWithinXML(t *testing.T) {
	command := "printf %s '" + secret.Escape(first, secret.Shell) + "'"
	document := "<value>" + secret.XML.Apply(secret.Escape(command, secret.XML)) + "</value>"
	wantEqual(t, "unescaped", secret.Unescape(secret.Escape(command, secret.XML), secret.XML), command)
	for _, value := range awkwardValues() {
		var script string
		if err := xml.Unmarshal([]byte(fill(t, secret.Values{firstID: value}, document)), &script); err != nil {
			t.Fatal(err)
		}
		printed, err := exec.CommandContext(t.Context(), "sh", "-c", script).Output()
		if err != nil || string(printed) != value {
			t.Fatalf("%q comes out as %q, %v", value, printed, err)
		}
	}
}

func TestPropertiesAreEscapedToASCII(t *testing.T) {
	wantEqual(t, "escaped", secret.Properties.Apply(" a b\\é😀\n="), `\ a b\\\u00e9\ud83d\ude00\u000a=`)
}

func TestFilledValuesAreRestoredAndRedactedInEveryEncoding(t *testing.T) {
	shell := secret.Escape(first, secret.Shell)
	for _, token := range []string{
		first, shell, secret.Escape(first, secret.XML), secret.Escape(first, secret.Properties),
		secret.Escape(shell, secret.XML), secret.Escape(shell, secret.Properties), secret.Escape(shell, secret.Shell),
	} {
		for _, value := range awkwardValues() {
			// One value starts the other.
			values, text := secret.Values{firstID: value, secondID: value + "more"}, "x"+token+"|"+second+"|"
			filled := fill(t, values, text)
			if restored := values.Restore(filled+"edited", secret.Tokens(text)); restored != text+"edited" {
				t.Fatalf("%q is restored as %q", filled, restored)
			}
			if redacted := values.Redact(filled); redacted != "x<secret>|<secret>|" {
				t.Fatalf("%q is redacted as %q", filled, redacted)
			}
		}
	}
}

func TestRedactHidesALineOrWordOfAValue(t *testing.T) {
	values := secret.Values{firstID: "first line\r\n  second line\r\n}\r\n"}
	wantEqual(t, "redacted", values.Redact("bad key near second line }"), "bad key near <secret> }")
	unquoted := secret.Values{firstID: "Xk7;Qw9zLm42pR"}
	wantEqual(t, "a word of it", unquoted.Redact(`unknown directive "Qw9zLm42pR"`), `unknown directive "<secret>"`)
	wantEqual(t, "without secrets", secret.Values(nil).Redact("as it is"), "as it is")
}
