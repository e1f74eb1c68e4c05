package pyscript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"syscall"
)

// An Obstacle is something in a script that would make it fail.
type Obstacle struct {
	File    string // relative to the package directory
	Line    int    // 0 for the file as a whole
	Kind    string
	Message string
}

// The kinds of obstacle.
const (
	// KindSyntax keeps Python 3 from loading the file at all.
	KindSyntax = "syntax"
	// KindPython2 is a module or an idiom that only Python 2 has. It fails when its line runs.
	KindPython2 = "python2"
	// KindLibrary is a part of Ambari's library that Howdah's lacks. It fails when its line runs.
	KindLibrary = "library"
	// KindUnreadable is a script that is missing, is not text, or is too much to check.
	KindUnreadable = "unreadable"
)

// Real scripts are a hundredth of these limits, which bound the time and memory that a pack can take.
const (
	maxFileSize  = 1 << 20
	maxTotalSize = 4 << 20
	maxFiles     = 500
	maxPerFile   = 100
	maxSteps     = 100_000 // of finding modules and following "import *"
)

// Check finds the obstacles in a service's entry scripts, and in the modules of the pack that they
// import. pkg is the service's package directory. It runs nothing, and fails only if pkg cannot be read.
// The obstacles are in the order of file and line, and at most 100 of them are in one file.
func Check(pkg fs.FS, scripts []string) ([]Obstacle, error) {
	c := &checker{pkg: pkg, modules: map[string]*module{}, found: map[Obstacle]bool{}, counts: map[string]int{}}
	// Python looks for a script's modules beside it, so the scripts of one directory are one program.
	programs := map[string]*program{}
	for _, script := range scripts {
		file := path.Clean(script)
		if !c.exists(file) {
			c.add(Obstacle{file, 0, KindUnreadable, "the script does not exist"})
			continue
		}
		root := path.Dir(file)
		if programs[root] == nil {
			programs[root] = newProgram(c, root)
		}
		programs[root].reach(c.load(file))
	}
	for _, root := range slices.Sorted(maps.Keys(programs)) {
		programs[root].check()
	}
	if c.err != nil {
		return nil, c.err
	}
	return slices.SortedFunc(maps.Keys(c.found), func(a, b Obstacle) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	}), nil
}

type checker struct {
	pkg     fs.FS
	modules map[string]*module // by path
	size    int
	steps   int
	found   map[Obstacle]bool
	counts  map[string]int
	err     error
}

func (c *checker) add(o Obstacle) {
	if !c.found[o] && c.counts[o.File] < maxPerFile {
		c.found[o] = true
		c.counts[o.File]++
	}
}

// step tells whether there is time for one more, which is taken for the sake of m.
func (c *checker) step(m *module) bool {
	if m.library {
		return true
	}
	if c.steps++; c.steps == maxSteps {
		c.found[Obstacle{m.path, 0, KindUnreadable, "the scripts have too many imports to check"}] = true
	}
	return c.steps < maxSteps
}

func (c *checker) reporter(file string) reporter {
	return func(line int32, kind, message string) { c.add(Obstacle{file, int(line), kind, message}) }
}

func (c *checker) exists(file string) bool {
	if !fs.ValidPath(file) {
		return false
	}
	info, err := fs.Stat(c.pkg, file)
	if err == nil {
		return info.Mode().IsRegular()
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ENAMETOOLONG) {
		c.err = cmp.Or(c.err, err)
	}
	return false
}

// load reads a file once, and reports its syntax. One that cannot be checked gives an empty module.
func (c *checker) load(file string) *module {
	if c.modules[file] == nil {
		source, problem := c.read(file)
		if problem != "" {
			c.add(Obstacle{file, 0, KindUnreadable, problem})
		}
		c.modules[file] = newModule(file, source, false, c.reporter(file))
	}
	return c.modules[file]
}

func (c *checker) read(file string) (source, problem string) {
	if len(c.modules) >= maxFiles || c.size >= maxTotalSize {
		return "", fmt.Sprintf("the scripts are over %d files or %d MiB, which is too much to check", maxFiles, maxTotalSize>>20)
	}
	f, err := c.pkg.Open(file)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(f, maxFileSize+1))
		err = errors.Join(err, f.Close())
	}
	c.size += len(data)
	switch {
	case err != nil:
		c.err = cmp.Or(c.err, fmt.Errorf("cannot read %s: %w", file, err))
		return "", ""
	case bytes.IndexByte(data, 0) >= 0:
		return "", "the file is binary or UTF-16, and Python cannot read it"
	case len(data) > maxFileSize:
		return "", fmt.Sprintf("the file is over %d MiB, which is too much to check", maxFileSize>>20)
	}
	return string(data), ""
}
