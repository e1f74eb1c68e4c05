package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/backup"
)

const backupType = "application/zip"

func (a *api) backupRoutes() {
	create := route("back-up", "POST "+client.Prefix+"/backup", "Download a backup of the control plane, which holds its keys")
	create.Responses = map[string]*huma.Response{"200": {Description: "The backup", Content: map[string]*huma.MediaType{backupType: {}}}}
	huma.Register(a.huma, create, func(ctx context.Context, in *struct{ Body client.BackupRequest }) (*huma.StreamResponse, error) {
		options := backup.Options{Software: in.Body.Software, SecretsKey: !in.Body.OmitSecretsKey}
		a.Log.Info("making a backup", "user", user(ctx), "software", options.Software, "secrets_key", options.SecretsKey)
		return &huma.StreamResponse{Body: func(stream huma.Context) {
			_, w := humago.Unwrap(stream)
			w.Header().Set("Content-Type", backupType)
			w.Header().Set("Cache-Control", "no-store")
			defer a.Store.HoldArchives()()
			if err := a.Backup.Write(ctx, w, options); err != nil {
				a.Log.Error("the backup failed", "error", err)
				panic(http.ErrAbortHandler) // so that no client takes the part for the whole
			}
		}}, nil
	})
}
