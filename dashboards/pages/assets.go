package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"regexp"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/internal/segment"
)

//go:embed templates styles static
var assets embed.FS

// joined returns the embedded files that match a pattern, one after another.
func joined(pattern string) (all []byte) {
	names, _ := fs.Glob(assets, pattern)
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		all = append(all, content...)
	}
	return all
}

// staticFiles serves the scripts, the icon, and all styles as one sheet.
func staticFiles() http.HandlerFunc {
	sheet := append([]byte(plot.CSS), joined("styles/*.css")...)
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("file")
		content, err := assets.ReadFile("static/" + name)
		if name == "style.css" {
			content = sheet
		} else if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

func (s *Site) parseTemplates() *template.Template {
	zone := s.hospital.Zone
	source := regexp.MustCompile(`\n\s*`).ReplaceAll(joined("templates/*.html"), []byte(" "))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"percent": percent.Chance, "share": percent.Share, "points": points, "figure": figure, "lasting": lasting,
		"unit": clinical.SpellUnit, "words": words, "rule": ruleName, "change": changeName, "ending": ending, "exclusion": exclusionWords, "mark": priorityMark,
		"label": s.hospital.Catalogue.Label, "stayPath": stayPath, "segment": segment.Escape,
		"when": inZone(zone, "Mon 2 Jan 15:04"), "date": inZone(zone, "2 Jan 2006"),
		"weekday": inZone(zone, "Mon 2 Jan"), "clock": inZone(zone, "15:04"),
		"day": inZone(zone, "2 Jan"), "exact": inZone(zone, time.RFC3339Nano), "abs": math.Abs, "element": elementID, "quiet": gateway.Quiet, "calls": calls,
		"reach": s.hospital.Reach, "hasChannels": s.hospital.HasChannels, "pageOutcome": pageOutcome,
		"amount":   func(code string, v any) string { return s.amount(code, clinical.ParseValue(fmt.Sprint(v))) },
		"estimate": func(code string, x float64) string { return figure(s.hospital.Units().Local(code, x)) },
		"unitOf":   s.unitOf, "provisional": clinical.IsProvisional, "limitRange": s.limitRange,
		"vital": func(i int) string { return vitalNames[i] },
		"grade": func(severity int) int { return severity - 1 },
	}).Parse(string(source)))
}
