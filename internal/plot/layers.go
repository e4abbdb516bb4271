package plot

import (
	"fmt"
	"html"
	"math"
)

// Style says how a layer looks and what it is called.
type Style struct {
	// Class holds CSS classes. [CSS] knows the tones a to f and muted, and
	// dashed and dotted, which tell lines apart without colour.
	Class string
	Name  string // for the legend; none if empty
}

// A Point is a place in the axes' units.
type Point struct{ X, Y float64 }

// A Line joins points, in order.
type Line struct {
	Style
	Points []Point
	Steps  bool // hold each value until the next, without a slope
}

func (l Line) extent(see func(x, y float64)) { Dots{Points: l.Points}.extent(see) }

func (l Line) draw(c *canvas) {
	c.path("line", l.Style, func() {
		command := byte('M')
		for i, p := range l.Points {
			if !finite(p.X, p.Y) {
				command = 'M'
				continue
			}
			if l.Steps && command == 'L' {
				c.pen('L', p.X, l.Points[i-1].Y)
			}
			c.pen(command, p.X, p.Y)
			command = 'L'
		}
	})
}

// Dots marks points.
type Dots struct {
	Style
	Points []Point
}

func (d Dots) extent(see func(x, y float64)) {
	for _, p := range d.Points {
		see(p.X, p.Y)
	}
}

func (d Dots) draw(c *canvas) {
	c.path("dots", d.Style, func() {
		for _, p := range d.Points {
			if finite(p.X, p.Y) {
				c.pen('M', p.X, p.Y)
				c.out = append(c.out, "h0"...) // a round cap on no length stays round when stretched
			}
		}
	})
}

// A Range is an interval of Y at one X.
type Range struct{ X, Low, High float64 }

// A Band shades between the lows and highs of ranges, in order of X.
type Band struct {
	Style
	Ranges []Range
}

func (b Band) extent(see func(x, y float64)) {
	for _, r := range b.Ranges {
		see(r.X, r.Low)
		see(r.X, r.High)
	}
}

func (b Band) draw(c *canvas) { b.drawAs(c, "band") }

func (b Band) drawAs(c *canvas, shape string) {
	var out, back []Point
	for _, r := range b.Ranges {
		out, back = append(out, Point{r.X, r.High}), append(back, Point{r.X, r.Low})
	}
	c.path(shape, b.Style, func() { c.outline(out, back) })
}

// outline traces a closed shape along one edge and back along the other.
func (c *canvas) outline(out, back []Point) {
	command := byte('M')
	visit := func(i int, edge []Point) {
		if finite(out[i].X, out[i].Y, back[i].X, back[i].Y) {
			c.pen(command, edge[i].X, edge[i].Y)
			command = 'L'
		}
	}
	for i := range out {
		visit(i, out)
	}
	for i := range back {
		visit(len(back)-1-i, back)
	}
}

// A Stack piles parts on one another, the first lowest.
type Stack struct {
	X     []float64
	Parts []Part
}

// A Part of a stack has a height at each of the stack's X.
type Part struct {
	Style
	Y []float64
}

func (s Stack) bands() []Band {
	bands := make([]Band, len(s.Parts))
	floor := make([]float64, len(s.X))
	for i, part := range s.Parts {
		bands[i].Style = part.Style
		for j, x := range s.X {
			bands[i].Ranges = append(bands[i].Ranges, Range{x, floor[j], floor[j] + part.Y[j]})
			floor[j] += part.Y[j]
		}
	}
	return bands
}

func (s Stack) extent(see func(x, y float64)) {
	for _, band := range s.bands() {
		band.extent(see)
	}
}

func (s Stack) draw(c *canvas) {
	for _, band := range s.bands() {
		band.drawAs(c, "fill")
	}
}

// Bars rise from 0 to each point, centred on its X.
type Bars struct {
	Style
	Points []Point
	Width  float64 // in the units of X
}

func (b Bars) extent(see func(x, y float64)) {
	for _, p := range b.Points {
		see(p.X-b.Width/2, 0)
		see(p.X+b.Width/2, p.Y)
	}
}

func (b Bars) draw(c *canvas) {
	c.path("fill", b.Style, func() {
		for _, p := range b.Points {
			if finite(p.X, p.Y) {
				c.rectangle(p.X-b.Width/2, 0, p.X+b.Width/2, p.Y)
			}
		}
	})
}

// A Violin is a shape that is mirrored about X.
type Violin struct {
	Style
	X       float64
	Profile []Point // half the width, as X, at each Y in order
}

func (v Violin) extent(see func(x, y float64)) {
	for _, p := range v.Profile {
		see(v.X-p.X, p.Y)
		see(v.X+p.X, p.Y)
	}
}

func (v Violin) draw(c *canvas) {
	var left, right []Point
	for _, p := range v.Profile {
		left, right = append(left, Point{v.X - p.X, p.Y}), append(right, Point{v.X + p.X, p.Y})
	}
	c.path("fill", v.Style, func() { c.outline(left, right) })
}

// A Zone shades the chart's whole width between two values of Y. It does not
// widen the axes.
type Zone struct {
	Style
	Low, High float64
}

func (Zone) extent(func(x, y float64)) {}

func (z Zone) draw(c *canvas) {
	c.path("band", z.Style, func() { c.rectangle(c.x.Min, z.Low, c.x.Max, z.High) })
}

// A Rule is a labelled line across the chart, at a value of Y or, if upright, of X.
type Rule struct {
	Style
	At      float64
	Upright bool
	Label   string
}

func (r Rule) extent(see func(x, y float64)) {
	if r.Upright {
		see(r.At, math.NaN())
	} else {
		see(math.NaN(), r.At)
	}
}

func (r Rule) draw(c *canvas) {
	axis, from, to := c.y, Point{c.x.Min, r.At}, Point{c.x.Max, r.At}
	if r.Upright {
		axis, from, to = c.x, Point{r.At, c.y.Max}, Point{r.At, c.y.Min}
	}
	if !axis.holds(r.At) {
		return
	}
	Line{Style: Style{"rule " + r.Class, r.Name}, Points: []Point{from, to}}.draw(c)
	if r.Label != "" {
		c.notes = fmt.Appendf(c.notes, `<text class="note" x="%s" y="%s" dx="3" dy="-4">%s</text>`,
			c.left(from.X), c.top(from.Y), html.EscapeString(r.Label))
	}
}

// A Mark is a character or short text centred on a point.
type Mark struct {
	Point
	Class string
	Text  string
	Hint  string // shown on hovering
}

func (m Mark) extent(see func(x, y float64)) { see(m.X, m.Y) }

func (m Mark) draw(c *canvas) {
	if c.x.holds(m.X) && c.y.holds(m.Y) {
		c.notes = fmt.Appendf(c.notes, `<text class="mark %s" x="%s" y="%s">%s<title>%s</title></text>`,
			html.EscapeString(m.Class), c.left(m.X), c.top(m.Y), html.EscapeString(m.Text), html.EscapeString(m.Hint))
	}
}
