// Package feed holds what the readers of every format share: the mapping that
// explains a sender's codes, and the Output that turns what a reader finds into
// checked events and rejections.
package feed

import (
	"cmp"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// Mapping explains one sender's data. Letter case and surrounding spaces do not
// matter in its keys, and a * in a key of Codes or Wards stands for any text.
type Mapping struct {
	// Zone is the IANA name of the zone of times that have no offset. One that is
	// set for a sender also beats the offset of an HL7 message's own time.
	Zone string `yaml:"zone,omitempty"`
	// Dates is day-first, month-first, unix, minutes or hours, where a table leaves that open.
	Dates string `yaml:"dates,omitempty"`
	// Decimal is the decimal mark, where the input leaves that open.
	Decimal string `yaml:"decimal,omitempty"`
	// NoValue lists what the sender writes when nothing was measured.
	NoValue []string `yaml:"no_value,omitempty"`

	// Authority picks among a patient's identifiers, by HL7 assigning authority or
	// FHIR system. It is also assumed for an identifier that names none.
	Authority string `yaml:"authority,omitempty"`
	// Prefix goes before the ids of patients and stays, to keep two sources apart.
	// The event format is exempt, so that converted files read back unchanged.
	Prefix string `yaml:"prefix,omitempty"`
	// ExactIDs keeps an id such as "1.001" as it is written. Otherwise it is read as sheet.ID does.
	ExactIDs bool `yaml:"exact_ids,omitempty"`
	// TestData reads input that is marked as for training, debugging or demonstration, which is otherwise set aside.
	TestData bool `yaml:"test_data,omitempty"`

	// Codes are the sender's own codes, drug names and column names.
	Codes map[string]Code `yaml:"codes,omitempty"`
	// OtherCodes says what becomes of those that nothing explains: Keep, Ignore or Reject.
	OtherCodes string `yaml:"other_codes,omitempty"`
	// Units gives, by variable, the unit of a value that comes without one.
	Units map[string]string `yaml:"units,omitempty"`
	// UnitNames leads from the sender's spelling of a unit to a known one.
	UnitNames map[string]string `yaml:"unit_names,omitempty"`
	// Wards renames wards and says which give intensive care.
	Wards map[string]Ward `yaml:"wards,omitempty"`
	// Outcomes leads from the sender's discharge codes to alive, died or transferred.
	Outcomes map[string]clinical.Outcome `yaml:"outcomes,omitempty"`

	// Tables describes files whose columns do not explain themselves.
	Tables []Table `yaml:"tables,omitempty"`
}

// What can become of a code that nothing explains. Ignore also serves as the
// name of a Code or Ward.
const (
	Keep   = "keep"   // it is a variable of the site's own
	Ignore = "ignore" // it is passed over
	Reject = "reject" // it is set aside as unmapped
)

// Code explains one of a sender's codes. In YAML, a plain word is its Name.
type Code struct {
	// Name is a variable or drug of the catalogue, BloodPressure, or Ignore.
	Name    string            `yaml:"name"`
	Unit    string            `yaml:"unit,omitempty"` // of a value that comes without one
	NoValue []string          `yaml:"no_value,omitempty"`
	Values  map[string]string `yaml:"values,omitempty"` // from the sender's spelling to ours
	// Outcome, in place of Name, says that the code stands for an outcome such as sepsis.
	Outcome string `yaml:"outcome,omitempty"`

	conflict string // how the result at hand contradicts itself about its specimen, if it does
}

// UnmarshalYAML reads a name, or all the fields.
func (c *Code) UnmarshalYAML(unmarshal func(any) error) error {
	type fields Code
	if unmarshal(&c.Name) == nil {
		return nil
	}
	return unmarshal((*fields)(c))
}

// Ward explains one of a sender's wards. In YAML, a plain word is its Level if
// that is ward or icu, and otherwise its Name.
type Ward struct {
	Name  string         `yaml:"name,omitempty"`
	Level clinical.Level `yaml:"level,omitempty"`
}

// UnmarshalYAML reads a level, a name, or both fields.
func (w *Ward) UnmarshalYAML(unmarshal func(any) error) error {
	type fields Ward
	if unmarshal(&w.Name) != nil {
		return unmarshal((*fields)(w))
	}
	if level := clinical.Level(w.Name); level == clinical.ICU || level == clinical.WardLevel {
		*w = Ward{Level: level}
	}
	return nil
}

// Table says how to read the rows of some files. Several may fit one file, and
// then each row is read by all of them.
type Table struct {
	// File is a pattern for the file's name, such as "labs*". The default fits any.
	File  string `yaml:"file,omitempty"`
	Sheet string `yaml:"sheet,omitempty"`
	// Ignore passes over the file.
	Ignore bool `yaml:"ignore,omitempty"`
	// Kind is the kind of event that a row is, where no column says it.
	Kind clinical.Kind `yaml:"kind,omitempty"`
	// Columns leads from a role, such as patient or time, to a column's name. "a or b" is the first of them that is filled.
	Columns map[string]string `yaml:"columns,omitempty"`
	// CodePrefix goes before each code, where two tables use one code for different things.
	CodePrefix string `yaml:"code_prefix,omitempty"`
	// Set gives a role the same value in every row.
	Set map[string]string `yaml:"set,omitempty"`
	// FillDown lists columns whose empty cells repeat the cell above.
	FillDown []string `yaml:"fill_down,omitempty"`
	Filter   `yaml:",inline"`
	// During names two columns of times, and keeps only events from the first until the second.
	During []string `yaml:"during,omitempty"`
	// Join adds the columns of other files to each row.
	Join []Join `yaml:"join,omitempty"`
}

// Join finds, for each row, the row of another file that has the same value in a column.
type Join struct {
	File   string `yaml:"file"` // a pattern for its name, in the same folder
	On     string `yaml:"on"`   // a column, or several as in "a and b"; "a = b" if the other file calls it b
	Filter `yaml:",inline"`
	// Earliest names a column of times, to choose among several such rows.
	Earliest string `yaml:"earliest,omitempty"`
}

// Filter chooses rows by patterns for their cells, in which * stands for any text.
type Filter struct {
	// Where keeps only rows that fit one of the patterns in each column.
	Where map[string][]string `yaml:"where,omitempty"`
	// Unless drops rows that fit one of the patterns in any column.
	Unless map[string][]string `yaml:"unless,omitempty"`
}

// Over returns m with whatever it leaves unsaid taken from base.
func (m Mapping) Over(base Mapping) Mapping {
	return Mapping{
		Zone:       cmp.Or(m.Zone, base.Zone),
		Dates:      cmp.Or(m.Dates, base.Dates),
		Decimal:    cmp.Or(m.Decimal, base.Decimal),
		NoValue:    slices.Concat(m.NoValue, base.NoValue),
		Authority:  cmp.Or(m.Authority, base.Authority),
		Prefix:     cmp.Or(m.Prefix, base.Prefix),
		ExactIDs:   m.ExactIDs || base.ExactIDs,
		TestData:   m.TestData || base.TestData,
		Codes:      overlay(m.Codes, base.Codes),
		OtherCodes: cmp.Or(m.OtherCodes, base.OtherCodes),
		Units:      overlay(m.Units, base.Units),
		UnitNames:  overlay(m.UnitNames, base.UnitNames),
		Wards:      overlay(m.Wards, base.Wards),
		Outcomes:   overlay(m.Outcomes, base.Outcomes),
		Tables:     slices.Concat(m.Tables, base.Tables),
	}
}

func overlay[V any](top, base map[string]V) map[string]V {
	both := map[string]V{}
	for _, layer := range []map[string]V{base, top} {
		for key, v := range layer {
			both[fold(key)] = v
		}
	}
	return both
}
