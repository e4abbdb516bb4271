package criteria

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// An interval holds the numbers from low to high, both included. An end that
// was written as excluded is the next float64 inside it.
type interval struct{ low, high float64 }

var everything = interval{math.Inf(-1), math.Inf(1)}

func above(x float64) float64 { return math.Nextafter(x, math.Inf(1)) }
func below(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

func (i interval) meets(other interval) bool { return i.low <= other.high && other.low <= i.high }

// beyond returns the numbers that stand to x as a comparator says, or x alone if there is none.
func beyond(comparator string, x float64) interval {
	switch comparator {
	case "<":
		return interval{everything.low, below(x)}
	case "<=":
		return interval{everything.low, x}
	case ">":
		return interval{above(x), everything.high}
	case ">=":
		return interval{x, everything.high}
	}
	return interval{x, x}
}

// A writtenRange is an interval as a person wrote it.
type writtenRange struct {
	interval
	text    string
	numbers []float64 // its one or two ends
	places  int       // the most decimal places in them
}

const numberPattern = `\s*(-?\d{1,9}(?:\.\d{1,9})?)`

var (
	oneEnd  = regexp.MustCompile(`^([<>]=?)?` + numberPattern + `$`)
	twoEnds = regexp.MustCompile(`^(>=?)?` + numberPattern + `\s*(?:to|-|–)\s*(<=?)?` + numberPattern + `$`)
	signs   = strings.NewReplacer("≤", "<=", "≥", ">=")
)

// parseRange reads "15", "<= 40", "41 to 50" or "1 to < 4".
func parseRange(text string) (writtenRange, error) {
	r := writtenRange{text: text}
	end := func(comparator, digits string) interval {
		x, _ := strconv.ParseFloat(digits, 64) // the pattern admits only numbers
		_, decimals, _ := strings.Cut(digits, ".")
		r.numbers, r.places = append(r.numbers, x), max(r.places, len(decimals))
		return beyond(comparator, x)
	}
	plain := signs.Replace(strings.TrimSpace(text))
	if m := oneEnd.FindStringSubmatch(plain); m != nil {
		r.interval = end(m[1], m[2])
	} else if m := twoEnds.FindStringSubmatch(plain); m != nil {
		r.interval = interval{end(m[1], m[2]).low, end(m[3], m[4]).high}
	} else {
		return r, fmt.Errorf(`%q is not a range such as "<= 40", "41 to 50" or "1 to < 4"; a unit goes under units`, text)
	}
	if r.low > r.high {
		return r, fmt.Errorf("%q holds no number: the lower end comes first", text)
	}
	return r, nil
}

// Significant digits that are kept of a converted reading, and of the result of arithmetic.
// Rounding to them lets 0.9 be 1.5 times 0.6, in any unit.
const (
	readingDigits = 7
	resultDigits  = 6
)

func tidy(x float64, digits int) float64 {
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return x
	}
	const exactPowers = 22 // of ten, in a float64
	scale := math.Pow10(min(max(digits-1-int(math.Floor(math.Log10(math.Abs(x)))), 0), exactPowers))
	return math.Round(x*scale) / scale
}

// combine returns the interval that holds the result of +, -, * or / on any numbers from two intervals.
func combine(operator string, a, b interval) interval {
	if operator == "/" && b.meets(interval{}) {
		return everything
	}
	result := interval{everything.high, everything.low}
	for _, x := range [...]float64{a.low, a.high} {
		for _, y := range [...]float64{b.low, b.high} {
			var z float64
			switch operator {
			case "+":
				z = x + y
			case "-":
				z = x - y
			case "*":
				z = x * y
			default:
				z = x / y
			}
			if math.IsNaN(z) {
				return everything
			}
			z = tidy(z, resultDigits)
			result = interval{min(result.low, z), max(result.high, z)}
		}
	}
	return result
}
