package instance

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

const (
	parallelFetches = 8
	// largestInline bounds a file whose content lies in the record, and is saved with it at no cost.
	largestInline = 64 << 10
	largestFile   = 256 << 20
)

// generation is an instance as it was, or is to be, put on the host. Its texts hold tokens.
type generation struct {
	Instance render.Instance `json:"instance"`
	// User owns the instance's directories.
	User string `json:"user"`
	// Filled holds, by path, the digests of the files with secrets, once those are in place.
	Filled map[string]string `json:"filled,omitempty"`
	// Tokens lists those in the instance and its files.
	Tokens []string `json:"tokens,omitempty"`
}

// writtenIn lists the files that it puts in a directory.
func (g generation) writtenIn(dir string) confdir.Written {
	written := confdir.Written{}
	if dir == g.Instance.Dirs.Conf {
		for _, file := range g.Instance.Files {
			written[file.Path] = cmp.Or(g.Filled[file.Path], file.Digest)
		}
	}
	return written
}

// file returns the zero File for a path that it does not list.
func (g generation) file(path string) render.File {
	if n := slices.IndexFunc(g.Instance.Files, func(file render.File) bool { return file.Path == path }); n >= 0 {
		return g.Instance.Files[n]
	}
	return render.File{}
}

// proposal is a generation with all that it takes to put it in place.
type proposal struct {
	generation
	// contents holds tokens, by digest. files holds values.
	contents map[string][]byte
	files    []confdir.File
	secrets  secret.Values
}

// propose gathers an instance's files and fills in its secrets. It asks the server only
// for what is neither enclosed nor on this host.
func (s *supervisor) propose(ctx context.Context, instance *render.Instance, user string, given secret.Values, enclosed map[string][]byte) (*proposal, error) {
	r := s.snapshot()
	p := &proposal{
		generation: generation{Instance: *instance, User: user, Filled: map[string]string{}, Tokens: tokensOf(instance)},
		secrets:    merged(r.Secrets, given),
	}
	var err error
	if p.contents, err = s.gather(ctx, r, instance.Files, enclosed); err != nil {
		return nil, err
	}
	for _, file := range instance.Files {
		content := p.contents[file.Digest]
		tokens := secret.Tokens(string(content))
		if len(tokens) > 0 {
			filled, _ := p.secrets.Fill(string(content)) // a missing value is found below
			content = []byte(filled)
			p.Filled[file.Path], p.Tokens = digest.Of(content), append(p.Tokens, tokens...)
		}
		p.files = append(p.files, confdir.File{Path: file.Path, Content: content, Mode: fileMode(file, len(tokens) > 0)})
	}
	p.Tokens = union(p.Tokens)
	if _, err := p.secrets.Fill(strings.Join(p.Tokens, " ")); err != nil {
		return nil, fmt.Errorf("cannot configure %s: %w", instance.Ref, err)
	}
	return p, nil
}

func fileMode(file render.File, holdsSecret bool) fs.FileMode {
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	switch {
	case !holdsSecret:
		return mode
	case os.Geteuid() == 0:
		return mode & 0o750
	}
	return mode & 0o700
}

// gather returns the content of files by digest. With an error, it returns what it did find.
func (s *supervisor) gather(ctx context.Context, r record, files []render.File, enclosed map[string][]byte) (map[string][]byte, error) {
	found := make([][]byte, len(files))
	fetches, ctx := errgroup.WithContext(ctx)
	fetches.SetLimit(parallelFetches)
	for n, file := range files {
		if found[n] = enclosed[file.Digest]; digest.Of(found[n]) == file.Digest {
			continue
		}
		var kept bool
		if found[n], kept = s.recall(r, file); kept {
			continue
		}
		fetches.Go(func() (err error) {
			if found[n], err = s.host.config.Source.File(ctx, file.Digest); err != nil {
				return fmt.Errorf("cannot fetch the file %s: %w", file.Path, err)
			}
			return nil
		})
	}
	err := fetches.Wait()
	contents := map[string][]byte{}
	for n, file := range files {
		if err == nil || digest.Of(found[n]) == file.Digest {
			contents[file.Digest] = found[n]
		}
	}
	return contents, err
}

// recall finds a file's content on this host.
func (s *supervisor) recall(r record, file render.File) (content []byte, found bool) {
	if content, found = r.Contents[file.Digest]; found {
		return content, true
	}
	content, err := os.ReadFile(filepath.Join(s.largeFileDir(), file.Digest))
	if err != nil && r.file(file.Path).Digest == file.Digest {
		// Agents of earlier versions kept no copy.
		var dir *confdir.Dir
		if dir, err = confdir.Open(r.Instance.Dirs.Conf); err == nil {
			defer dir.Close()
			content, err = dir.Read(file.Path, largestFile)
		}
	}
	return content, err == nil && digest.Of(content) == file.Digest
}

func (s *supervisor) largeFileDir() string { return strings.TrimSuffix(s.path, ".json") + ".files" }

// retain adds contents to a record that is about to be saved.
func (s *supervisor) retain(r *record, contents map[string][]byte) error {
	inline := map[string][]byte{}
	maps.Copy(inline, r.Contents)
	for sum, content := range contents {
		if len(content) <= largestInline {
			inline[sum] = content
			continue
		}
		path := filepath.Join(s.largeFileDir(), sum)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		err := os.MkdirAll(s.largeFileDir(), 0o700)
		if err == nil {
			err = statefile.Write(path, content)
		}
		if err != nil {
			return fmt.Errorf("cannot keep a copy of the files: %w", err)
		}
	}
	r.Contents = inline
	return nil
}

// neededFiles holds the digests of the files that may have to be written without a server.
func (r record) neededFiles() map[string]bool {
	needed := map[string]bool{}
	files := slices.Concat(r.Instance.Files, r.serving().Instance.Files)
	if r.Fallback != nil {
		files = slices.Concat(files, r.Fallback.Instance.Files)
	}
	for _, file := range files {
		needed[file.Digest] = true
	}
	return needed
}

// dropLargeFiles deletes the copies that a saved record does not need.
func (s *supervisor) dropLargeFiles(r record) {
	entries, _ := os.ReadDir(s.largeFileDir()) // most instances have none
	needed := r.neededFiles()
	for _, entry := range entries {
		if !needed[entry.Name()] {
			_ = os.Remove(filepath.Join(s.largeFileDir(), entry.Name()))
		}
	}
}
