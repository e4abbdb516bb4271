// Package percent writes chances and shares for people to read.
package percent

import "strconv"

// Chance writes an estimated probability no more finely than it is known, and never as a certainty.
func Chance(p float64) string {
	switch {
	case p < 0.001:
		return "<0.1%"
	case p < 0.0995:
		return strconv.FormatFloat(100*p, 'f', 1, 64) + "%"
	case p > 0.99:
		return ">99%"
	}
	return Share(p)
}

// Share writes a counted fraction, which may be 0% or 100%, to the nearest whole percent.
func Share(p float64) string { return strconv.FormatFloat(100*p, 'f', 0, 64) + "%" }
