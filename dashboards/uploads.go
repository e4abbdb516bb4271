package dashboards

import (
	"net/http"

	"github.com/wardcast/wardcast/dashboards/access"
)

const (
	largeUpload = 1 << 20
	// largeUploads is how many may be held in memory at once.
	largeUploads = 32
)

// limitUploads answers 503 while too many large bodies, or ones of unknown length, are being read.
func limitUploads(next http.Handler) http.HandlerFunc {
	slots := make(chan struct{}, largeUploads)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 || r.ContentLength > largeUpload {
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			default:
				w.Header().Set("Retry-After", "1")
				access.Refuse(w, http.StatusServiceUnavailable, "too many large uploads are under way; try again")
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}
