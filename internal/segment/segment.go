// Package segment carries any name in one segment of a URL's path.
//
// Percent-encoding is not enough for three: browsers resolve "." and ".."
// however they are spelt, and http.ServeMux takes "/" for the end of a path.
// Those get a tilde before them, as does a name that would then look the same.
package segment

import (
	"net/http"
	"net/url"
	"strings"
)

const mark = "~"

func needsMark(name string) bool {
	bare := strings.TrimLeft(name, mark)
	return bare == "." || bare == ".." || bare == "/"
}

// Escape returns the segment for a name.
func Escape(name string) string {
	if needsMark(name) {
		name = mark + name
	}
	return url.PathEscape(name)
}

// Restore makes the path values of a routed request the names that were escaped.
func Restore(r *http.Request) {
	for part := range strings.SplitSeq(r.Pattern, "/") {
		if wildcard := strings.Trim(part, "{}"); needsMark(r.PathValue(wildcard)) {
			r.SetPathValue(wildcard, strings.TrimPrefix(r.PathValue(wildcard), mark))
		}
	}
}
