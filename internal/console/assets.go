package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"net/http"
	"sync"
)

//go:embed static
var assets embed.FS

// assetsVersion is in every asset's path, so that a browser can keep them for ever.
var assetsVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	entries, _ := assets.ReadDir("static") // they are embedded
	for _, entry := range entries {
		content, _ := assets.ReadFile("static/" + entry.Name())
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func assetPath(name string) string { return path("static", assetsVersion(), name) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == assetsVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "static/"+r.PathValue("name"))
}
