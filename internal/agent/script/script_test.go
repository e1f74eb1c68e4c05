package script

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
)

func TestACallHasAmbarisArgumentsAndJSON(t *testing.T) {
	dirs := render.Dirs{Conf: filepath.Join(t.TempDir(), "conf"), Work: "/work"}
	call := Call{
		Instance: &render.Instance{
			Ref: render.Ref{Cluster: "c"}, Dirs: dirs, Software: render.Software{Home: "/home"},
			Script: &render.Script{Service: "WEB", Role: "WEB_SERVER", Category: "MASTER", Stack: "GENERIC/1.0", Hostname: "h1"},
		},
		Files: []confdir.File{
			{Path: "configurations/web.cfg.json", Content: []byte(`{"content": ["a\n", "b"], "empty": ""}`)},
			{Path: render.HostsFile, Content: []byte(`{"all_hosts": ["h1"], "web_server_hosts": ["h1"], "datanode_hosts": ["h1"], "slave_hosts": ["h1"], "db_hosts": ["h2"]}`)},
		},
		TimeoutSeconds: 7, Task: "op-1-a", Parameters: map[string]string{"depth": "3", "script": "other.py"},
	}
	for command, want := range map[string]map[string]string{
		"START": {
			"commandType": "EXECUTION_COMMAND", "roleCommand": "START", "role": "WEB_SERVER", "localComponents": "[DATANODE WEB_SERVER]",
			"configurations/web.cfg": "map[content:a\nb empty:]", "commandParams/command_timeout": "7", "commandParams/custom_command": "<nil>",
			"roleParams/component_category": "MASTER", "clusterLevelParams/stack_version": "1.0", "agentLevelParams/hostname": "h1",
		},
		"STATUS":        {"commandType": "STATUS_COMMAND", "roleCommand": "<nil>", "taskId": "<nil>"},
		"SERVICE_CHECK": {"roleCommand": "SERVICE_CHECK", "role": "WEB_SERVICE_CHECK"},
		"RELOAD":        {"roleCommand": "CUSTOM_COMMAND", "commandParams/custom_command": "RELOAD", "commandParams/depth": "3", "commandParams/script": "scripts/web.py"},
	} {
		slot := SlotOf(dirs, "one")
		call.Script = render.ScriptCall{Path: "scripts/web.py", Command: command}
		words, err := slot.Prepare(call, account.Self())
		if err != nil {
			t.Fatal(err)
		}
		if got, want := strings.ReplaceAll(strings.Join(words, " "), string(slot), "SLOT"),
			"/usr/bin/python3 /home/package/scripts/web.py "+command+" SLOT/command.json /home/package SLOT/structured-out.json INFO /work/tmp"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if info, err := os.Stat(words[3]); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the command JSON is %v: %v", info, err)
		}
		var document any
		if content, _ := os.ReadFile(words[3]); json.Unmarshal(content, &document) != nil {
			t.Fatalf("the command JSON is %s", content)
		}
		for path, value := range want {
			found := document
			for key := range strings.SplitSeq(path, "/") {
				found = found.(map[string]any)[key]
			}
			if fmt.Sprint(found) != value {
				t.Errorf("%s of %s is %q, want %q", path, command, fmt.Sprint(found), value)
			}
		}
		if err := os.Symlink(words[3], words[5]); err != nil || slot.Finish() != nil {
			t.Errorf("a link passed for structured output: %v", err)
		}
		if _, err := os.Stat(words[3]); err == nil {
			t.Error("the command JSON outlives its script")
		}
	}
}

func TestPackagesAreThoseOfTheNearestSystem(t *testing.T) {
	packages := []metainfo.Package{
		{Name: "all", Families: "any"}, {Name: "lzo", Families: "any", Condition: "should_install_lzo"},
		{Name: "six", Families: "redhat6,suse11"}, {Name: "web_${stack_version}", Families: "redhat8"},
		{Name: "old", Families: "ubuntu14"}, {Name: "web-${stack_version}", Families: "ubuntu22"},
	}
	for release, want := range map[string]string{
		"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"\n": "[{all} {web_3_3}]",
		"ID=centos\nVERSION_ID=6":                         "[{all} {six}]",
		"ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"16.04\"": "[{all} {old}]",
		"ID=debian\nVERSION_ID=\"12\"":                    "[{all} {web-3-3}]",
		"ID=alpine\nVERSION_ID=3.20":                      "[{all}]",
	} {
		if got := fmt.Sprint(systemOf(release).packageList(packages, "3.3")); got != want {
			t.Errorf("%q gets %s, want %s", release, got, want)
		}
	}
}
