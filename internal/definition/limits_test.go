package definition_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/definition"
)

// numbered repeats a text, with the numbers from 1 to count in place of #.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i+1)))
	}
	return all.String()
}

// numberedFiles does the same for a file. In its content, @ is the number before.
func numberedFiles(from, to int, name, content string) files {
	all := files{}
	for i := from; i <= to; i++ {
		fill := strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i-1))
		all[fill.Replace(name)] = fill.Replace(content)
	}
	return all
}

func manyServices(count int, parts ...string) string {
	return tag("metainfo", tag("services", numbered(count, tag("service", tag("name", "S#"), strings.Join(parts, "")))))
}

func manyComponents(count int, prefix string) string {
	return tag("components", numbered(count, tag("component", tag("name", prefix+"#"), tag("category", "MASTER"))))
}

func manyCommands(count int) string {
	return tag("customCommands", numbered(count, tag("customCommand", tag("name", "C#"))))
}

func TestReadRefusesAPackBeyondABound(t *testing.T) {
	const common = "common/X/1/metainfo.xml"
	for want, c := range map[string]struct {
		most int
		pack func(count int) files
	}{
		"100 versions of stacks":     {100, func(n int) files { return numberedFiles(1, n, "stacks/G/#/metainfo.xml", stackXML()) }},
		"100 versions of extensions": {100, func(n int) files { return numberedFiles(1, n, "extensions/E#/1/metainfo.xml", extensionXML("G/1")) }},
		"100 stacks under": {100, func(n int) files {
			stacks := numbered(n, tag("stack", tag("name", "G#"), tag("version", "1")))
			return files{"extensions/E/1/metainfo.xml": tag("metainfo", tag("prerequisites", tag("min-stack-versions", stacks)))}
		}},
		"2000 services": {2000, func(n int) files { return files{common: manyServices(n)} }},
		"2000 services, where an addon": {1000, func(n int) files {
			return files{"addons/X/1/for": numbered(n, "G/# "), "addons/X/1/metainfo.xml": manyServices(2)}
		}},
		"100 components":            {100, func(n int) files { return files{common: serviceXML("X", manyComponents(n, "C"))} }},
		"1000 components, commands": {1000, func(n int) files { return files{common: serviceXML("X", manyCommands(n))} }},
		"4096 bytes":                {4095, func(n int) files { return files{common: serviceXML("X", tag("comment", strings.Repeat("a", n)))} }},
		"100000 components, commands": {100, func(n int) files {
			return files{"addons/X/1/for": numbered(n, "G/# "), "addons/X/1/metainfo.xml": serviceXML("X", manyCommands(1000))}
		}},
	} {
		t.Run(want, func(t *testing.T) {
			same(t, nil, problemLines(shelf{}.read(t, "a", c.pack(c.most)).Problems))
			outline := shelf{}.read(t, "a", c.pack(c.most+1))
			wantLimit(t, outline.Problems, "a/1", want)
			same(t, 0, len(outline.Groups)+len(outline.Directories)+len(outline.Stacks)+len(outline.Extensions))
		})
	}
}

func TestADescriptionMayBeAsLargeAsItsLimit(t *testing.T) {
	text := serviceXML("X")
	same(t, nil, problemLines(shelf{}.read(t, "a", files{"common/X/1/metainfo.xml": text + strings.Repeat(" ", 1<<20-len(text))}).Problems))
}

func wantLimit(t *testing.T, problems []definition.Problem, release, limit string) {
	t.Helper()
	lines := problemLines(problems)
	if len(lines) != 1 || !strings.HasPrefix(lines[0], release+" UPLOAD_LIMIT") || !strings.Contains(lines[0], "more than the limit of "+limit) {
		t.Errorf("the problems are %.300q, want one of %s about %s", lines[:min(len(lines), 3)], release, limit)
	}
}

func TestOffersAreBounded(t *testing.T) {
	var everywhere []string
	for i := range 100 {
		everywhere = append(everywhere, fmt.Sprintf("E/1 on G/%d", i+1))
	}
	for name, c := range map[string]struct {
		pack, stacks files
		bindings     []string
	}{
		"by bindings": {
			files{"extensions/E/1/metainfo.xml": extensionXML("G/1"), "extensions/E/1/services/X/metainfo.xml": manyServices(1000)},
			numberedFiles(1, 100, "stacks/G/#/metainfo.xml", stackXML()), everywhere,
		},
		"by stacks that inherit": {
			files{"stacks/G/0/metainfo.xml": stackXML(), "stacks/G/0/services/X/metainfo.xml": manyServices(1000)},
			numberedFiles(1, 100, "stacks/G/#/metainfo.xml", stackXML(tag("extends", "0"))), nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			packs := shelf{}.readAll(t, c.pack, c.stacks, addon(files{"service.yaml": serviceYAML("x")}))
			offers, problems := definition.Offers(packs[0], packs[1:])
			wantLimit(t, problems, "a/1", "5000 services")
			same(t, 0, len(offers))

			tree := definition.Resolve(packs, bindings(c.bindings...))
			wantLimit(t, tree.Problems, "a/1", "5000 services")
			begin(t, []string{"HOWDAH/1.0 X from c/1"}, serviceLines(tree))
		})
	}
}

func TestInheritanceIsBounded(t *testing.T) {
	const parent, child = "common/X/0/metainfo.xml", "common/X/#/metainfo.xml"
	ofParent := extends("common-services/X/0")
	for _, c := range []struct {
		pack files
		want string
	}{
		{with(files{"stacks/G/0/metainfo.xml": stackXML()}, numberedFiles(1, 60, "stacks/G/#/metainfo.xml", stackXML(tag("extends", "@")))), "50 generations"},
		{with(files{parent: serviceXML("X")}, numberedFiles(1, 60, child, serviceXML("X", extends("common-services/X/@")))), "50 generations"},
		{with(files{parent: serviceXML("X", manyComponents(60, "A"))}, numberedFiles(1, 1, child, serviceXML("X", ofParent, manyComponents(60, "B")))), "100 components"},
		{files{parent: serviceXML("X", manyCommands(1000)), "common/Y/1/metainfo.xml": manyServices(1000, ofParent)}, "100000 components"},
	} {
		wantLimit(t, definition.Resolve(shelf{}.readAll(t, c.pack), nil).Problems, "a/1", c.want)
	}
}

func TestTwiceTheSizeOfAmbarisStacksIsWithinBounds(t *testing.T) {
	pack := numberedFiles(1, 24, "stacks/G/#/services/X/metainfo.xml", manyServices(80, manyComponents(10, "C"), manyCommands(30)))
	maps.Copy(pack, numberedFiles(2, 24, "stacks/G/#/metainfo.xml", stackXML(tag("extends", "@"))))
	pack["stacks/G/1/metainfo.xml"] = stackXML()
	offers, problems := definition.Offers(shelf{}.read(t, "a", pack), nil)
	same(t, nil, problemLines(problems))
	same(t, 24*80, len(offers))
}
