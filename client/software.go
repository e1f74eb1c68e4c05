package client

import (
	"context"
	"io"
	"net/http"
)

// ImportedSoftware is software that an import has left in the server's cache.
type ImportedSoftware struct {
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Archive SoftwareArchive `json:"archive"`
	Present bool            `json:"present" doc:"Whether the server had it already."`
}

// ImportSoftware sends a file from `howdah software export`. A size of 0 is unknown. It can be repeated.
func (c *Client) ImportSoftware(ctx context.Context, export io.Reader, size int64) ([]ImportedSoftware, error) {
	answer, err := call[List[ImportedSoftware]](ctx, c, request{
		method: http.MethodPost, path: "/software", header: http.Header{"Expect": {"100-continue"}}, body: stream{export, size},
	})
	return answer.Items, err
}
