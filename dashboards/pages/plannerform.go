package pages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/planning"
)

// plannerForm is the Planner's question: a place, a horizon and a scenario whose changes are in percent.
type plannerForm struct {
	Form  url.Values
	wards []string
}

// A closure is a row of the form. In is a place's key, or empty for the chosen place.
type closure struct{ Beds, In string }

// Place returns the chosen place. An address may also name it as the API does, with level.
func (f plannerForm) Place() planning.Place {
	at := planning.ParsePlace(f.Form.Get("ward"))
	at.Level = cmp.Or(at.Level, clinical.Level(f.Form.Get("level")))
	return at
}

// Places lists what can be chosen, each with its key as Path.
func (f plannerForm) Places(chosen string) (options []link) {
	places := []planning.Place{{Ward: planning.All}, {Ward: planning.All, Level: clinical.ICU}, {Ward: planning.All, Level: clinical.WardLevel}}
	for _, ward := range f.wards {
		places = append(places, planning.Place{Ward: ward})
	}
	for _, at := range places {
		text := at.Name()
		if at.Level != "" {
			text += ", as a whole"
		}
		options = append(options, link{text, at.Key(), at.Key() == chosen})
	}
	return options
}

// AgeBands names the fields for the age mix.
func (plannerForm) AgeBands() [4]string { return planning.AgeBands() }

// Closures returns the rows that close beds, and then at least one empty row.
func (f plannerForm) Closures() (rows []closure) {
	for i, beds := range f.Form["closed"] {
		row := closure{Beds: beds}
		if i < len(f.Form["closed_in"]) {
			row.In = f.Form["closed_in"][i]
		}
		if beds != "" && beds != "0" {
			rows = append(rows, row)
		}
	}
	return append(rows, make([]closure, max(2-len(rows), 1))...)
}

// linkTo returns the address of the same question about another place.
func (f plannerForm) linkTo(at planning.Place) string {
	form := maps.Clone(f.Form)
	form.Set("ward", at.Key())
	for _, name := range []string{"level", "download", "closed", "closed_in"} {
		form.Del(name)
	}
	for _, row := range f.Closures() {
		if row.Beds != "" {
			form.Add("closed", row.Beds)
			form.Add("closed_in", cmp.Or(row.In, f.Place().Key()))
		}
	}
	return "/planner?" + form.Encode()
}

func (f plannerForm) query() (planning.Query, error) {
	var problems error
	number := func(name, text string) float64 {
		x, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(text), "0"), 64)
		if err != nil {
			problems = errors.Join(problems, invalid("%s must be a number", name))
		}
		return x
	}
	whole := func(name, text string) int {
		x := number(name, text)
		if float64(int(x)) != x {
			problems = errors.Join(problems, invalid("%s must be a whole number", name))
		}
		return int(x)
	}
	field := func(name string) float64 { return number(name, f.Form.Get(name)) }

	at := f.Place()
	q := planning.Query{Ward: at.Ward, Level: at.Level, Days: new(cmp.Or(whole("days", f.Form.Get("days")), 7))}
	q.Admissions, q.Doubling, q.Stays = field("admissions")/100, field("doubling"), field("stays")/100
	if f.Form.Get("per_day") != "" {
		q.PerDay = new(field("per_day"))
	}
	q.Ages, q.Closed = map[string]float64{}, map[string]int{}
	for _, band := range f.AgeBands() {
		if f.Form.Get(band) != "" {
			q.Ages[band] = field(band)
		}
	}
	for _, row := range f.Closures() {
		if row.Beds != "" {
			q.Closed[cmp.Or(row.In, at.Key())] += whole("beds closed", row.Beds)
		}
	}
	return q, problems
}

// Signed writes a change to one decimal, with its sign unless it is none.
func (plannerForm) Signed(change float64) string {
	if math.Abs(change) < 0.05 {
		return "0.0"
	}
	return strings.Replace(fmt.Sprintf("%+.1f", change), "-", "−", 1)
}
