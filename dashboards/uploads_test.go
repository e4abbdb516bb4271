package dashboards

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyLargeUploadsAreTurnedAway(t *testing.T) {
	var limited http.Handler
	post := func(size int64) int {
		request, answer := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder()
		request.ContentLength = size
		limited.ServeHTTP(answer, request)
		return answer.Code
	}
	held := 0
	limited = limitUploads(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.ContentLength == largeUpload { // small
			return
		}
		// Each upload starts the next before it ends.
		held++
		if post(largeUpload+1) == http.StatusServiceUnavailable && post(largeUpload) != http.StatusOK {
			t.Error("a small post was turned away")
		}
	}))
	for range 2 {
		held = 0
		post(-1)
		if held != largeUploads {
			t.Errorf("%d were in hand at once", held)
		}
	}
}
