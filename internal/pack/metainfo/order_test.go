package metainfo_test

import (
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/pack/metainfo"
)

func TestOrder(t *testing.T) {
	const stack = `{"_comment": "x", "general_deps": {"_comment": "a", "B-START": ["A-START"], "_comment": "b", "C-START": ["B-START"],
		"D-START": ["C-START"], "E-START": ["A-START"], "E-RESTART": ["B-RESTART"], "X-STOP": ["Y-STOP"], "Y-STOP": ["X-STOP"]},
		"optional_glusterfs": {"A-START": ["G-START"]}, "optional_no_glusterfs": {"F-START": ["A-START"]},
		"namenode_optional_ha": {"H-START": ["A-START"]}, "resourcemanager_optional_ha": {"I-START": ["A-START"]}}`
	var rules []metainfo.Rule
	for _, file := range []string{stack, "\ufeff{\r\n\"general_deps\": {\"D-START-OVERRIDE\": [\"a-start\"], \"F-START\": [\"Z-INSTALL\"]}}\r\n", " \n"} {
		own, findings := metainfo.ReadOrder([]byte(file))
		if len(findings.Mistakes)+len(findings.Warnings) > 0 {
			t.Fatalf("%s: %+v", file, findings)
		}
		rules = append(rules, own...)
	}
	order := metainfo.MergeOrder(rules, func(role string) bool { return role == "NAMENODE" })
	for command, want := range map[string]string{
		"A START": "[]", "C START": "[{B START} {A START}]", "C RESTART": "[{B START} {A START}]", "D START": "[{A START}]", "E RESTART": "[{B RESTART}]",
		"F START": "[{A START} {Z INSTALL}]", "H START": "[{A START}]", "I START": "[]", "X STOP": "[{Y STOP}]",
	} {
		role, name, _ := strings.Cut(command, " ")
		if got := fmt.Sprint(order.Of(role, name)); got != want {
			t.Errorf("%s waits for %s, want %s", command, got, want)
		}
	}
}

func TestMistakesInAnOrderHaveLines(t *testing.T) {
	_, findings := metainfo.ReadOrder([]byte("{\"general_deps\": {\n\"A-START\": [\"B-START\"],\n}}"))
	if len(findings.Mistakes) != 1 || findings.Mistakes[0].Line != 3 {
		t.Errorf("a comma too many gives %+v", findings)
	}
	rules, findings := metainfo.ReadOrder([]byte("{\"general_deps\": {\n\"A-START\": \"B-START\",\n\"C-START\": []}}"))
	if len(rules) != 1 || len(findings.Warnings) != 1 || findings.Warnings[0].Line != 2 {
		t.Errorf("an entry that is no list gives %v and %+v", rules, findings)
	}
}
