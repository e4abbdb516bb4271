package plot

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestShapesLandWhereTheAxesSay(t *testing.T) {
	points := []Point{{0, 0}, {5, 10}, {7, math.NaN()}, {10, 99}}
	for want, layer := range map[string]Layer{
		`d="M0 2000L1000 0M2000 0"`:                   Line{Points: points},
		`d="M0 2000L1000 2000L1000 0M2000 0"`:         Line{Points: points, Steps: true},
		`d="M0 2000h0M1000 0h0M2000 0h0"`:             Dots{Points: points},
		`d="M0 1000L2000 0L2000 1000L0 2000"`:         Band{Ranges: []Range{{0, 0, 5}, {10, 5, 10}}},
		`d="M800 2000L1200 2000L1200 1000L800 1000Z"`: Bars{Points: []Point{{5, 5}}, Width: 2},
		`d="M0 1400L2000 0L2000 1000L0 1800"`:         Stack{X: []float64{0, 10}, Parts: []Part{{Y: []float64{1, 5}}, {Y: []float64{2, 5}}}},
		`d="M800 2000L1000 0L1000 0L1200 2000"`:       Violin{X: 5, Profile: []Point{{1, 0}, {0, 10}}},
		`d="M400 0L400 2000"`:                         Rule{At: 2, Upright: true},
		`x="20.00%" y="70.00%"`:                       Mark{Point: Point{2, 3}},
	} {
		got := Chart{X: Axis{Max: 10}, Y: Axis{Max: 10}, Layers: []Layer{layer}}.HTML()
		if !strings.Contains(string(got), want) {
			t.Errorf("%T lacks %s:\n%s", layer, want, got)
		}
	}
}

func TestAnyDataAndTextGiveWellFormedMarkup(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-1e12, 1e12), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		const text = `"><script>&`
		style := Style{text, text}
		points := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Point {
			return Point{value.Draw(t, "x"), value.Draw(t, "y")}
		})).Draw(t, "points")
		chart := Chart{Title: text, X: Axis{Label: text}, Y: Axis{Label: text}, Layers: []Layer{
			Line{Style: style, Points: points},
			Violin{Style: style, Profile: points},
			Rule{Style: style, At: value.Draw(t, "rule"), Label: text},
			Mark{Class: text, Text: text, Hint: text},
		}}
		ring := Ring{Title: text, Groups: [][]string{{text}, {"b"}}, Links: []Link{{text, "b", text}, {"b", "absent", ""}}}
		for _, markup := range []string{string(chart.HTML()), string(chart.Spark()), string(ring.HTML())} {
			if err := xml.Unmarshal([]byte(markup), new(struct{})); err != nil {
				t.Fatal(err)
			}
			for _, bad := range []string{"<script", "NaN", "Inf", "%!", "absent"} {
				if strings.Contains(markup, bad) {
					t.Fatalf("%s in %s", bad, markup)
				}
			}
		}
	})
}

func labels(ticks []Tick) (all []string) {
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestTicksAreRound(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	eve := time.Date(2026, 3, 28, 17, 20, 0, 0, london) // the clocks change that night
	for _, c := range []struct {
		axis Axis
		want []string
	}{
		{Axis{}.fit(span{36.2, 39.4}), []string{"36", "37", "38", "39", "40"}},
		{Axis{Zero: true, Format: Percent}.fit(span{0.1, 0.29}), []string{"0%", "10%", "20%", "30%"}},
		{Axis{Min: -0.05, Max: 0.3}, []string{"0", "0.1", "0.2", "0.3"}},
		{Categories("a", "b"), []string{"a", "b"}},
		{Times(eve, eve.Add(24*time.Hour)), []string{"18:00", "29 Mar", "06:00", "12:00", "18:00"}},
		{Times(eve, eve.AddDate(0, 0, 30)), []string{"4 Apr", "11 Apr", "18 Apr", "25 Apr"}},
	} {
		if diff := cmp.Diff(c.want, labels(c.axis.ticks())); diff != "" {
			t.Error(diff)
		}
	}
}
