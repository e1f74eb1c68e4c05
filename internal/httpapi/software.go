package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/software"
)

const largestExport = 64 << 30

// streamed is a body that is too large to be read for its handler.
type streamed struct{ body io.Reader }

func (s *streamed) Resolve(ctx huma.Context) []error {
	s.body = ctx.BodyReader()
	return nil
}

func (a *api) softwareRoutes() {
	load := route("import-software", "POST /software", "Verify and cache a file from `howdah software export`")
	load.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{archiveType: {}}}
	answer(a, load, func(ctx context.Context, in *streamed) (client.List[client.ImportedSoftware], error) {
		return importSoftware(ctx, a.Software, in.body, largestExport)
	})
}

func importSoftware(ctx context.Context, cache *software.Cache, from io.Reader, largest int64) (client.List[client.ImportedSoftware], error) {
	limited := &io.LimitedReader{R: from, N: largest}
	imported, err := cache.Import(ctx, limited)
	switch {
	case err == nil || ctx.Err() != nil:
	case limited.N == 0:
		err = plainRefusal(http.StatusRequestEntityTooLarge, "the file is larger than "+humanize.IBytes(uint64(largest))+"; export the software in parts")
	case errors.Is(err, software.ErrBadExport):
		err = plainRefusal(http.StatusBadRequest, err.Error())
	default: // such as a full disk, which the administrator can put right
		err = plainRefusal(http.StatusInternalServerError, err.Error())
	}
	return listOf(imported, func(i software.Imported) client.ImportedSoftware {
		return client.ImportedSoftware{Name: i.Name, Version: i.Version, Archive: client.SoftwareArchive(i.Artifact), Present: i.Present}
	}), err
}
