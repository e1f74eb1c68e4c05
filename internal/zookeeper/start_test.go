package zookeeper

import (
	"crypto/sha1" //nolint:gosec // ZooKeeper's choice
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheStartScriptFindsItsPlaceAfterAnyCrash(t *testing.T) {
	const (
		address = "me:1:2"
		self    = "server.2=me:1:2:participant"
		other   = "server.1=other:1:2:participant"
		moved   = self + ";me:3"
		oldPort = "server.2=me:7:8:participant"
	)
	type files = map[string]string // by the last part of zoo.cfg.dynamic.*
	for name, c := range map[string]struct {
		files          files
		from, members  string
		votes, pending bool
	}{
		"a founder":                   {files: files{"0": self}, from: "0", members: self, votes: true},
		"a founder that has led":      {files: files{"0": self, "100000000": self}, from: "100000000", members: self},
		"an empty server":             {from: "seed", members: other + " server.2=me:1:2:observer"},
		"one that has not joined":     {files: files{"100000000": other}, from: "seed", members: other + " server.2=me:1:2:observer"},
		"versions are numbers":        {files: files{"f00000001": other, "1000000000": self, "1000000001.tmp": ""}, from: "1000000000", members: self},
		"a proposal that is open":     {files: files{"a": self, "next": other + "\nversion=b"}, from: "a", members: self, pending: true},
		"a proposal that is overdue":  {files: files{"c": self, "next": other + "\nversion=b"}, from: "c", members: self},
		"new ports of a lone member":  {files: files{"a": oldPort}, from: "a", members: moved},
		"new ports of one that grows": {files: files{"a": oldPort, "next": "version=b"}, from: "a", members: oldPort, pending: true},
		"new ports among peers":       {files: files{"a": other + "\n" + oldPort}, from: "a", members: other + " " + oldPort},
		"a new address":               {files: files{"a": other + "\nserver.2=gone:1:2:participant"}, from: "a", members: other + " " + moved},
		"a new client port meanwhile": {files: files{"a": other + "\n" + self + ";me:9"}, from: "a", members: other + " " + moved},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t, 2)
			p.initEmpty()
			write(t, p.conf, "members", other+"\n"+self+"\n")
			for suffix, text := range c.files {
				write(t, p.data, "zoo.cfg.dynamic."+suffix, text)
			}
			for range 2 {
				output, err := p.script("start.sh", address, "me:3", "cat").CombinedOutput()
				check(t, err)
				file := regexp.MustCompile(`(?m)^dynamicConfigFile=(.*)`).FindStringSubmatch(string(output))[1]
				same(t, "the file", filepath.Ext(file), "."+c.from)
				same(t, "the members", strings.Fields(read(t, "", file)), strings.Fields(c.members))
				same(t, "it may vote while empty, and has a proposal", []bool{p.has("initialize"), p.has("zoo.cfg.dynamic.next")}, []bool{c.votes, c.pending})
			}
		})
	}
}

func (p *peer) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.data, name))
	return err == nil
}

func TestTheStartScriptPassesOnOnlyThePasswordsDigest(t *testing.T) {
	p := newPeer(t, 1)
	p.found()
	// The second's digest has a NUL, a backslash, a percent sign and a line break.
	for _, password := range []string{superPassword, "125086"} {
		write(t, p.conf, "super-password", password)
		output, err := p.script("start.sh", p.address(), p.client, "tail", "-n1").Output()
		check(t, err)
		sum := sha1.Sum([]byte("super:" + password)) //nolint:gosec // as above
		same(t, "the last line", string(output), "DigestAuthenticationProvider.superDigest=super:"+base64.StdEncoding.EncodeToString(sum[:])+"\n")
	}
}

func TestTheStartScriptRefusesDataThatIsNotItsOwn(t *testing.T) {
	p := newPeer(t, 1)
	for id, want := range map[int]string{1: "has no other server to join", 2: "holds the data of server 1, and this is server 2"} {
		p.id = 1
		p.initEmpty(p)
		p.id = id
		output, err := p.script("start.sh", p.address(), p.client, "true").CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("server %d: got %v and %q, want a failure with %q", id, err, output, want)
		}
	}
}
