package authoring

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"howdah.dev/howdah/internal/authoring/lint"
	"howdah.dev/howdah/internal/mpack"
)

// largestKey is more than the size of any key's file.
const largestKey = 1 << 10

// secretKey matches a secret key of minisign's, with or without a password.
var secretKey = regexp.MustCompile(`(?m)^RW(RT|QA)[A-Za-z0-9+/]{207}=\r?$`)

// Validation is the verdict on a path.
type Validation struct {
	// Releases names the packs that could be read, as NAME/VERSION.
	Releases []string `json:"releases"`
	Report
}

// Validate finds every mistake in a pack's folder, a store's, an archive or a bundle.
// It needs the names of the capabilities that agents have.
func Validate(ctx context.Context, given string, capabilities []string) (Validation, error) {
	b, err := newBench()
	if err != nil {
		return Validation{}, err
	}
	defer b.close()
	packs, single, err := b.open(ctx, given)
	if err == nil && b.tree != nil && !single {
		err = b.checkProfiles()
	}
	if err != nil {
		return Validation{}, err
	}
	validation := Validation{Releases: []string{}}
	for _, s := range packs {
		if s.refused == nil {
			validation.Releases = append(validation.Releases, s.ID())
		}
	}
	validation.Report, err = b.validate(ctx, packs, capabilities)
	return validation, err
}

func (b *bench) validate(ctx context.Context, packs []*subject, capabilities []string) (Report, error) {
	report := Report{Mistakes: b.refused}
	for _, s := range packs {
		r, err := b.resolve(ctx, s)
		if err == nil {
			err = r.lint(ctx, capabilities)
		}
		if err == nil && s.refused == nil {
			r.Warnings = append(r.Warnings, s.notes()...)
			err = r.warnOfObstacles()
		}
		if err != nil {
			return Report{}, err
		}
		r.checkSecrets()
		report.add(r.Report)
	}
	return report.tidy(), nil
}

func (r *resolution) lint(ctx context.Context, capabilities []string) error {
	for _, service := range r.outline.Directories {
		files, err := fs.Sub(r.files, service.Path)
		if err != nil || service.Scripted {
			continue
		}
		// A template can loop for hours, and cannot be told to stop.
		found := make(chan []lint.Mistake, 1)
		go func() { found <- lint.Service(files, capabilities) }()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case mistakes := <-found:
			for _, mistake := range mistakes {
				r.mistake(mpack.Errorf(mpack.InvalidManifest, "%s", mistake.Message).At(path.Join(service.Path, mistake.File), mistake.Line))
			}
		}
	}
	return nil
}

// checkSecrets keeps a key that was made in the pack's folder from being published with it.
func (r *resolution) checkSecrets() {
	for _, file := range r.Files {
		if file.Size > largestKey {
			continue
		}
		if content, _ := fs.ReadFile(r.files, file.Path); secretKey.Match(content) {
			r.mistake(mpack.Errorf(mpack.InvalidManifest, "this is a secret key, and would be published with the pack; move it out").At(file.Path, 0))
		}
	}
}

func (b *bench) checkProfiles() error {
	files, _ := fs.Glob(b.tree.files, "profiles/*.json") // only a bad pattern fails
	for _, file := range files {
		if _, err := b.profile(strings.TrimSuffix(path.Base(file), ".json")); err != nil {
			return err
		}
	}
	return nil
}

// profile returns the packs of a profile, and notes what is wrong with it.
func (b *bench) profile(name string) ([]mpack.Source, error) {
	names, err := mpack.ReadProfile(b.tree.files, name)
	if mpack.CodeOf(err) == mpack.NotFound {
		return nil, err
	} else if err != nil {
		return nil, b.refuse(b.tree.locate, err)
	}
	var sources []mpack.Source
	for _, pack := range names {
		source, refusal := b.tree.find(pack)
		if refusal == nil {
			sources = append(sources, source)
			continue
		}
		file := path.Join("profiles", name+".json")
		b.refused = append(b.refused, locator(b.tree.locate).finding(refusal.At(file, lineOf(b.tree.files, file, pack))))
	}
	return sources, nil
}
