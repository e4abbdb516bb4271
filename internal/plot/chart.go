// Package plot draws charts as inline SVG for HTML pages.
//
// A chart fills the width of its container, and its text and strokes keep their
// size however wide that is. It holds no script, style attribute or colour: the
// page includes [CSS], and themes it through the variables and classes there.
// All text is escaped, and a point that is NaN or infinite leaves a gap.
package plot

import (
	"cmp"
	_ "embed" // for CSS
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
)

// CSS is the style sheet that charts need.
//
//go:embed plot.css
var CSS string

// A Chart is layers drawn on two axes, the first layer lowest.
type Chart struct {
	// Title says what the chart shows, to those who cannot see it. It is not drawn.
	Title  string
	Height int // of the plotting area in pixels; 160 if zero
	X, Y   Axis
	Layers []Layer
}

// A Layer is one of this package's shapes.
type Layer interface {
	// extent calls see with the points that the axes should cover. Either
	// coordinate may be NaN.
	extent(see func(x, y float64))
	draw(c *canvas)
}

// HTML returns the chart, with a legend of the layers that have a name.
func (ch Chart) HTML() template.HTML {
	c, height := ch.canvas(), cmp.Or(ch.Height, 160)
	c.printf(`<figure class="plot">`)
	if c.y.Label != "" {
		c.printf(`<div class="axis-label y">%s</div>`, html.EscapeString(c.y.Label))
	}
	c.printf(`<div class="area"><svg width="100%%" height="%d" role="img" aria-label="%s">`,
		height, html.EscapeString(ch.Title))
	c.axes(height)
	c.layers(ch.Layers)
	c.printf(`</svg></div>`)
	if c.x.Label != "" {
		c.printf(`<div class="axis-label x">%s</div>`, html.EscapeString(c.x.Label))
	}
	if len(c.legend) > 0 {
		c.printf(`<figcaption>%s</figcaption>`, c.legend)
	}
	c.printf(`</figure>`)
	return template.HTML(c.out)
}

// Spark returns the chart's layers alone, the size of a word.
func (ch Chart) Spark() template.HTML {
	c := ch.canvas()
	c.printf(`<svg class="plot spark" viewBox="0 0 %d %d" preserveAspectRatio="none" role="img" aria-label="%s">`,
		grid, grid, html.EscapeString(ch.Title))
	for _, layer := range ch.Layers {
		layer.draw(c)
	}
	c.printf(`</svg>`)
	return template.HTML(c.out)
}

// grid is the side of the square in which shapes are drawn, and which is then
// stretched over the plotting area.
const grid = 2000

type canvas struct {
	x, y   Axis
	out    []byte // stretched shapes
	notes  []byte // unstretched text and marks, placed by percentages
	legend []byte
}

func (ch Chart) canvas() *canvas {
	xs, ys := nothing(), nothing()
	if !ch.X.fixed() || !ch.Y.fixed() {
		for _, layer := range ch.Layers {
			layer.extent(func(x, y float64) { xs.cover(x); ys.cover(y) })
		}
	}
	return &canvas{x: ch.X.fit(xs), y: ch.Y.fit(ys)}
}

func (c *canvas) printf(format string, args ...any) { c.out = fmt.Appendf(c.out, format, args...) }

func (c *canvas) axes(height int) {
	const lineHeight = 18
	ticks := c.y.ticks()
	for i, tick := range ticks {
		if i%2 == 1 && lineHeight*(len(ticks)-1) > height {
			continue
		}
		c.printf(`<line class="grid" x2="100%%" y1="%[1]s" y2="%[1]s"/><text class="tick y" x="-6" y="%[1]s">%s</text>`,
			c.top(tick.At), html.EscapeString(tick.Label))
	}
	for _, tick := range c.x.ticks() {
		c.printf(`<line class="grid" y2="100%%" x1="%[1]s" x2="%[1]s"/><text class="tick x" x="%[1]s" y="100%%" dy="15">%s</text>`,
			c.left(tick.At), html.EscapeString(tick.Label))
	}
}

func (c *canvas) layers(layers []Layer) {
	c.printf(`<svg viewBox="0 0 %d %d" preserveAspectRatio="none">`, grid, grid)
	for _, layer := range layers {
		layer.draw(c)
	}
	c.printf(`</svg>%s`, c.notes)
}

func (c *canvas) left(x float64) string { return percent(c.x.share(x)) }
func (c *canvas) top(y float64) string  { return percent(1 - c.y.share(y)) }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }

// path draws the outline that trace gives, and adds a named style to the legend.
func (c *canvas) path(shape string, style Style, trace func()) {
	class := html.EscapeString(shape + " " + style.Class)
	c.printf(`<path class="%s" d="`, class)
	trace()
	c.printf(`"/>`)
	if style.Name != "" {
		sample := map[string]string{"line": "M0 5H18", "dots": "M9 5h0", "fill": "M0 0H18V10H0Z", "band": "M0 0H18V10H0Z"}[shape]
		c.legend = fmt.Appendf(c.legend, `<span><svg width="18" height="10" aria-hidden="true"><path class="%s" d="%s"/></svg>%s</span>`,
			class, sample, html.EscapeString(style.Name))
	}
}

// pen adds a path command that ends at a point.
func (c *canvas) pen(command byte, x, y float64) {
	c.out = append(c.out, command)
	c.out = strconv.AppendInt(c.out, int64(math.Round(grid*c.x.share(x))), 10)
	c.out = append(c.out, ' ')
	c.out = strconv.AppendInt(c.out, int64(math.Round(grid*(1-c.y.share(y)))), 10)
}

func (c *canvas) rectangle(x0, y0, x1, y1 float64) {
	c.pen('M', x0, y0)
	c.pen('L', x1, y0)
	c.pen('L', x1, y1)
	c.pen('L', x0, y1)
	c.out = append(c.out, 'Z')
}

func finite(values ...float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return false
		}
	}
	return true
}
