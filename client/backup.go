package client

import (
	"context"
	"io"
	"net/http"
)

// BackupRequest chooses what a backup holds beside the database and the packs' archives.
type BackupRequest struct {
	Software       bool `json:"software,omitempty" doc:"Also the cached software, which the server can otherwise fetch again."`
	OmitSecretsKey bool `json:"omit_secrets_key,omitempty" doc:"Leave out the key that opens the secrets."`
}

// Backup reads a backup of the control plane, which holds the CA's key. The caller closes it.
func (c *Client) Backup(ctx context.Context, wanted BackupRequest) (io.ReadCloser, error) {
	response, err := c.send(ctx, request{method: http.MethodPost, path: "/backup", body: wanted})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
