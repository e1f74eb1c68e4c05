package pyscript

import (
	"maps"
	"slices"
	"testing"
)

// refused maps a source to the line of its mistake.
var refused = map[string]int{
	"print 'a'":                         1,
	"x = 1\nif x: print x":              2,
	"x = 1; print not x":                1,
	"if lambda: 1: print {}":            1,
	"exec 'a' in b":                     1,
	"try:\n  a\nexcept (A, B), e:\n  b": 3,
	"raise A, 'b'":                      1,
	"f(a,\n  mode=0755)":                2,
	"a = 10L":                           1,
	"a = 0xFFl":                         1,
	"a = `b`":                           1,
	"a <> b":                            1,
	"a = UR'b'":                         1,
	"a = b'é'":                          1,
	`a = "C:\users"`:                    1,
	"def f(a, (b, c)): pass":            1,
	"f(lambda (a, b): a)":               1,
	"f(async=True)":                     1,
	"def f():\n  from os import *":      2,
	"if a:\n        b\n\tc":             3,
	"if a:\n    if b:\n\tc":             3,
	"if a:\n    b\n  c":                 3,
	"a\n  b":                            2,
	"if a:\nb":                          2,
	"a = 'b\nc = 1":                     1,
	"a = (1,\n2":                        1,
	"a = 1)":                            1,
	"a = $b":                            1,
	"a = '\xe9'":                        1,
	"\ufeff'''a\r\nb'''\r\n\r\nprint \\\r\n 1": 4,
	"a = 1\rprint a": 2,
}

var accepted = []string{
	"",
	"print('a'); print; print (a), b; print = 1; a.print; print if a else b; print not in a",
	"exec(a, b)",
	"try: a\nexcept (A, B) as e: raise A(b, c) from e",
	"a = 0, 00, 0o755, 0755.5, 01e5, 1e-05, 010j, 1_000, 0xe-1, .05, 1.05, a[1:2], b0755, 1if a else 2",
	"a = 'print \\'b\\' `c` <>' \"0755\" '''\n10L\n''' # ur'a' `",
	`a = r"C:\users", "\\u", "\u00e9\N{EM DASH}", b"\u", r"\"", u"é"`,
	`a = f"{b!r:>{c}} {{ {d['e']} {f:#x} {g:'^5} {h != 1} \N{EM DASH}", rf"\{a}", f'''{"'"}'''`,
	"def f(a=(1, 2), b: (int) = g((1), (2)), *c): pass",
	"async def f():\n  async with a as b: await c\n  return [x async for x in y]",
	"if a:\n\tif b:\n\t\tc\n        # a comment\n  \n\td = (1,\n   2)\n\f\ne",
	"class A: pass\n@a\ndef f() -> {1: 2}: ...",
	"if a:\n  from os import *",
	"\ufeffa = 1\r\nif a:\r\n  é = \\\r\n2\r\n",
	"#!/usr/bin/python\n# -*- coding: latin-1 -*-\na = '\xe9'",
}

func TestSyntaxVerdictsAreThoseOfPython(t *testing.T) {
	sources := slices.AppendSeq(slices.Clone(accepted), maps.Keys(refused))
	var encoded [][]byte
	for _, source := range sources {
		encoded = append(encoded, []byte(source))
	}
	var compiles []bool
	askPython(t, `
import base64
def compiles(source):
    try:
        return bool(compile(base64.b64decode(source), "main.py", "exec"))
    except SyntaxError:
        return False
answer = [compiles(source) for source in question]`, encoded, &compiles)

	for i, source := range sources {
		var lines, want []int
		for _, o := range checkSource(t, source) {
			if o.Kind == KindSyntax {
				lines = append(lines, o.Line)
			}
		}
		if line, bad := refused[source]; bad {
			want = []int{line}
		}
		if !slices.Equal(lines, want) || compiles[i] != (want == nil) {
			t.Errorf("%q: mistakes on lines %v, want %v; Python compiles it: %v", source, lines, want, compiles[i])
		}
	}
}

// The machine's Python may be too old to confirm these.
func TestAcceptsNewerSyntax(t *testing.T) {
	for _, source := range []string{
		"match a:\n  case [b, c]:\n    pass\n  case _: pass",
		`a = f"{b["c"]} {f"{"` + "`" + `"}"} {'\n'.join(d)}"`,
		"a = f\"{\n  b # it's }\n}\"",
		"type A[T] = list[T]\ndef f[T: (int, str)](a: T): pass",
	} {
		if found := checkSource(t, source); len(found) > 0 {
			t.Errorf("%s\ngave %v", source, found)
		}
	}
}

func TestPython3LacksWhatIsCalledPython2(t *testing.T) {
	var probes []string
	for name := range oldModules {
		probes = append(probes, "import "+name)
	}
	for name := range oldMembers {
		probes = append(probes, "import itertools, os, string, sys, urllib.request; "+name)
	}
	for name := range oldMethods {
		probes = append(probes, "{}."+name)
	}
	var present []string
	askPython(t, `
answer = []
for probe in question:
    try:
        exec(probe, {})
        answer.append(probe)
    except (ImportError, NameError, AttributeError):
        pass`, slices.AppendSeq(probes, maps.Keys(oldBuiltins)), &present)
	if len(present) > 0 {
		t.Errorf("Python 3 runs %q", present)
	}
}
