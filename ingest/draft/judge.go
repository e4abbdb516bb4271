package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// state is how far a code is understood.
type state int

const (
	unknown state = iota
	guessed       // a person must confirm it
	sure
)

// verdict is what the draft says of a code.
type verdict struct {
	state    state
	variable string
	unit     string   // for values that have none
	askUnit  bool     // some have none, and nothing says what it is
	unclear  []string // values of a variable of words that are none of them
	todo     string
	partial  bool // only part of the label names the variable

	noValue   tally // the words that stand in place of numbers
	ambiguous bool  // some numbers can be read in two ways
}

// ask makes a verdict a guess. The first doubt is the one that is told.
func (v *verdict) ask(doubt string) {
	if v.state == sure {
		v.state, v.todo = guessed, doubt
	}
}

func (it *item) title() string { return cmp.Or(it.label, it.code) }

// judge weighs all that the export says about a code.
func (d *Draft) judge(s *source, it *item) verdict {
	if it.rows == 0 {
		return verdict{}
	}
	if drug := d.out.Known(clinical.Drug, it.title()); s.shape == orders && drug != "" || drug != "" && drug == it.usual {
		return verdict{state: sure, variable: drug}
	} else if s.shape == orders {
		return verdict{}
	}
	if d.out.Known(clinical.Observation, it.title()) == feed.BloodPressure || slices.Equal(essence(it.title()), []string{"bp"}) {
		if len(it.samples) > 0 && strings.Contains(it.samples[0].value, "/") {
			return verdict{state: sure, variable: feed.BloodPressure}
		}
	}
	v, result := d.identify(it)
	if v == nil {
		return verdict{}
	}
	about := feed.Result{Specimen: []string{it.specimen}, Order: it.category, Detail: cmp.Or(first(it.units.commonest(), 1)...)}
	heading := s.heading(it)
	v = d.out.Site.Catalogue.Find(feed.Result{Specimen: about.Specimen, Order: heading, Detail: about.Detail}.Narrow(v.Name, it.title()))
	unit := cmp.Or(about.Detail, result.unit)
	if share := d.out.Site.Catalogue.Find(v.Name + "_pct"); share != nil && clinical.SameUnit(unit, "%") {
		v = share
	}
	result.variable = v.Name
	inBlood, isLab, isShare := feed.IsBlood(it.specimen), v.Group == clinical.LabGroup, strings.HasSuffix(v.Name, "_pct")
	switch {
	case isNoReading(it.title(), it.category), about.RulesOut(v.Name, it.title()), !isLab && slices.Contains(wordsOf(it.title()), "venous"):
		return verdict{}
	case s.shape == messages && result.partial && !feed.IsBlood(it.label): // it may be a drug, such as heparin sodium
		return verdict{}
	case s.shape == messages:
		result.ask("a label alone does not show the specimen")
		return result
	case len(v.Words) > 0:
		return judgeWords(v, it, result)
	case it.numbers == 0, isShare && !takesUnit(v, unit) && (unit != "" || isCount.MatchString(it.title())):
		return verdict{}
	case isShare && unit == "" && it.usual == "" && it.loinc == "":
		result.ask("is it a share of the white cells, and not a count?")
	case it.specimen != "" && isLab && !inBlood:
		result.ask(fmt.Sprintf("is %q blood?", it.specimen))
	case it.specimen != "" && !isLab:
		result.ask("it comes from the laboratory, not from the bedside")
	case v.Name == "d_dimer" && it.loinc == "" && !strings.Contains(sheet.Fold(it.title()+about.Detail), "feu"):
		result.ask("is it in FEU, or in DDU (d_dimer_ddu)?")
	case isLab && !inBlood && it.loinc == "" && s.hasCommonerTwin(it):
		result.ask("a commoner code has the same label, so is this one of blood?")
	}
	if doubt := doubtOf(v, it, heading); doubt != "" {
		result.ask(doubt)
	}
	return judgeNumbers(s.out, v, it, result)
}

// identify returns the variable that a code's LOINC code or label names, and how sure that alone is.
func (d *Draft) identify(it *item) (*clinical.Variable, verdict) {
	catalogue := d.out.Site.Catalogue
	if isLOINC(it.code) {
		it.loinc = it.code
	}
	labelled, unit := d.names.whole(it.title())
	if usual := catalogue.Find(it.usual); usual != nil {
		labelled, unit = usual, ""
	}
	result := verdict{state: sure, unit: cmp.Or(unit, it.statedUnit)}
	var coded *clinical.Variable
	if isLOINC(it.loinc) {
		coded = catalogue.Find(it.loinc)
	}
	family := func(v *clinical.Variable) string {
		return strings.TrimSuffix(strings.TrimPrefix(v.Name, "venous_"), "_pct")
	}
	switch {
	case coded != nil && labelled != nil && family(coded) != family(labelled):
		result.ask("its LOINC code and its label, which suggests " + labelled.Name + ", disagree")
		return coded, result
	case coded != nil:
		return coded, result
	case labelled != nil && isLOINC(it.loinc) && labelled.Group == clinical.LabGroup && !feed.IsBlood(it.specimen, it.label):
		result.ask("its LOINC code is not in the catalogue, so is it of blood?")
		return labelled, result
	case labelled != nil:
		return labelled, result
	}
	result.ask("only part of its label fits")
	result.partial = true
	return d.names.within(it.title()), result
}

func (s *source) hasCommonerTwin(it *item) bool {
	for _, other := range s.items {
		if other.rows > it.rows && other.specimen == "" && other.label != "" && strings.EqualFold(other.label, it.label) {
			return true
		}
	}
	return false
}

func judgeWords(v *clinical.Variable, it *item, result verdict) verdict {
	result.unit = ""
	result.unclear = it.values.where(func(value string) bool {
		_, err := v.Convert(clinical.ParseValue(value), "")
		return err != nil
	})
	if len(result.unclear) > 8 || it.specimen != "" || result.partial && len(result.unclear) == len(it.values.counts) {
		return verdict{}
	}
	if meanings := "give each value's meaning, " + strings.Join(slices.Sorted(maps.Keys(v.Words)), " or "); len(result.unclear) > 0 && v.Name == "sex" {
		result.todo = cmp.Or(result.todo, meanings)
	} else if len(result.unclear) > 0 {
		result.ask(meanings)
	}
	return result
}

// judgeNumbers settles a code's unit, and tries its values as the reader will.
func judgeNumbers(out *feed.Output, v *clinical.Variable, it *item, result verdict) verdict {
	fits := func(unit string) bool {
		_, err := v.Convert(clinical.Number(v.Plausible.High), mendUnit(unit))
		return err == nil || errors.Is(err, clinical.ErrImplausible)
	}
	stated := it.units.where(func(unit string) bool { return unit != "" })
	if len(stated) > 0 && !slices.ContainsFunc(stated, func(unit string) bool { return !clinical.SameUnit(unit, stated[0]) }) {
		result.unit = stated[0]
	}
	usual := cmp.Or(append(first(slices.Clone(stated), 1), result.unit)...)
	result.unit = mendUnit(result.unit)
	if usual != "" && !fits(usual) {
		if result.partial {
			return verdict{}
		}
		result.ask(fmt.Sprintf("%s is not measured in %q; if that is a spelling, add it under unit_names", v.Name, usual))
	}
	if !takesUnit(v, result.unit) {
		result.unit = ""
	}
	result.askUnit = it.units.count("") > 0 && result.unit == "" && !fits("")

	tried, failed := 0, 0
	for _, sample := range it.samples {
		unit := cmp.Or(mendUnit(sample.unit), result.unit)
		_, err := out.Try(v, sample.value, unit)
		switch {
		case errors.Is(err, sheet.ErrAmbiguous):
			result.ambiguous = true
		case err == nil:
			tried++
		case fits(unit):
			tried, failed = tried+1, failed+1
		}
	}
	switch {
	case result.partial && 5*failed > tried:
		return verdict{}
	case 5*failed > tried && failed > 1 || failed > 0 && failed == tried:
		result.ask(fmt.Sprintf("%d of its first %d values are impossible for %s", failed, tried, v.Name))
	}
	for word, count := range it.words.counts {
		if _, err := out.Try(v, word, v.Unit); err != nil && !strings.ContainsAny(word, "0123456789") {
			result.noValue.addTimes(word, *count, mostValues)
		}
	}
	if odd := it.units.where(func(unit string) bool { return unit != "" && !fits(unit) }); len(odd) > 0 && result.state == sure {
		result.todo = fmt.Sprintf("rows in %q will be rejected, unless unit_names explains that", odd)
	}
	if result.askUnit {
		result.todo = strings.TrimPrefix(result.todo+"; give the unit, ", "; ") + strings.Join(append([]string{v.Unit}, v.CommonUnits()...), " or ")
	}
	if it.units.count("") == 0 {
		result.unit = ""
	}
	return result
}
