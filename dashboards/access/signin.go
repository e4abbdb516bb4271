package access

import "net/http"

const callbackPath = "/signin/callback"

// Problem returns a sentence for the sign-in page on why the last try failed, or "".
func Problem(r *http.Request) string {
	switch r.URL.Query().Get("problem") {
	case "token":
		return "That token is wrong, expired or revoked."
	}
	return ""
}
