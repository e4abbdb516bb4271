package plot

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"
	"unicode/utf8"
)

// A Ring draws a directed graph with its nodes round a circle, group by group.
// Unlike a [Chart], it scales as a whole.
type Ring struct {
	Title  string
	Groups [][]string // of distinct node names
	Links  []Link
}

// A Link is an arrow between two different nodes of a ring. Any other is left out.
type Link struct {
	From, To string
	Class    string
}

// HTML returns the ring as SVG.
func (r Ring) HTML() template.HTML {
	slots, longest := len(r.Groups), 0 // a gap follows each group
	for _, group := range r.Groups {
		slots += len(group)
		for _, name := range group {
			longest = max(longest, utf8.RuneCountInString(name))
		}
	}
	const letterWidth, slotWidth = 5.6, 15
	radius := max(190, float64(slots)*slotWidth/(2*math.Pi))

	type place struct {
		Point
		tone byte
	}
	var nodes, links strings.Builder
	places, slot := map[string]place{}, 0
	for i, group := range r.Groups {
		for _, name := range group {
			degrees := 360*(float64(slot)+0.5)/float64(slots) - 90
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			p := place{Point{radius * cos, radius * sin}, "abcdef"[i%6]}
			places[name], slot = p, slot+1
			anchor, reach := "start", radius+10
			if cos < 0 { // turned over, to be read from the left
				anchor, reach, degrees = "end", -reach, degrees+180
			}
			fmt.Fprintf(&nodes, `<circle class="%c" cx="%.1f" cy="%.1f" r="4.5"/><text transform="rotate(%.1f)" x="%.1f" text-anchor="%s">%s</text>`,
				p.tone, p.X, p.Y, degrees, reach, anchor, html.EscapeString(name))
		}
		slot++
	}
	for _, link := range r.Links {
		from, known := places[link.From]
		to, knownToo := places[link.To]
		if !known || !knownToo || link.From == link.To {
			continue
		}
		inside := 1 - 7/radius                                              // stop short of the node
		bow := 0.42 * (1 - math.Hypot(from.X-to.X, from.Y-to.Y)/(2*radius)) // neighbours stay near the rim
		fmt.Fprintf(&links, `<path class="line %c %s" marker-end="url(#arrow)" d="M%.1f %.1fQ%.1f %.1f %.1f %.1f"><title>%s</title></path>`,
			from.tone, html.EscapeString(link.Class), from.X, from.Y, bow*(from.X+to.X), bow*(from.Y+to.Y), inside*to.X, inside*to.Y,
			html.EscapeString(link.From+" → "+link.To))
	}
	half := radius + 15 + letterWidth*float64(longest)
	return template.HTML(fmt.Sprintf(`<svg class="plot ring" viewBox="%.0f %.0[1]f %.0f %.0[2]f" role="img" aria-label="%s">`+
		`<marker id="arrow" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="6" markerHeight="6" markerUnits="userSpaceOnUse" orient="auto">`+
		`<path d="M0 0L6 3L0 6Z"/></marker>%s%s</svg>`, -half, 2*half, html.EscapeString(r.Title), &links, &nodes))
}
