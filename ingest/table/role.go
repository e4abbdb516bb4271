// Package table reads events from rows: event CSV and JSON Lines, and the long
// and wide tables that hospitals export.
package table

import "github.com/wardcast/wardcast/internal/sheet"

// role is what a column, or a key of JSON Lines, says about its row.
type role int

// The roles. Those up to issued are read in the event format.
const (
	when role = iota
	patient
	stay
	kind
	code
	value
	unit
	ward
	level
	id
	status
	bed
	name
	specimen
	label // the name of the test, beside its code
	loinc // its LOINC code, beside a local one
	relayed
	panel
	issued
	admitted   // the row also tells of an admission at this time
	discharged // and of a discharge
	outcome
	until   // a drug is given daily from the row's time to this one
	born    // the date of birth
	ageYear // the year in which the row's age was true, if not the admission's
	roles
	none role = -1
)

// spellings holds each role's name, and then the headers that need no mapping, as sheet.Key has them.
var spellings = [roles][]string{
	when:       {"time", "datetime", "timestamp", "charttime", "eventtime", "observedat", "observationtime", "recordedat", "collectedat", "collectiontime", "takenat", "starttime", "date"},
	patient:    {"patient", "patientid", "subjectid", "mrn", "hospitalnumber", "patientnumber", "personid"},
	stay:       {"stay", "hadmid", "stayid", "encounter", "encounterid", "admissionid", "visit", "visitid", "visitnumber"},
	kind:       {"kind"},
	code:       {"code", "loinc", "loinccode", "itemid", "variable", "parameter", "test", "testcode", "testname", "analyte", "drug", "medication"},
	value:      {"value", "result", "resultvalue", "valuenum"},
	unit:       {"unit", "units", "uom", "valueuom"},
	ward:       {"ward", "careunit"},
	level:      {"level", "levelofcare"},
	id:         {"id"},
	status:     {"status", "resultstatus"},
	bed:        {"bed"},
	name:       {"name", "patientname"},
	specimen:   {"specimen", "specimentype", "sampletype", "fluid"},
	label:      {"label", "testname", "testdescription"},
	loinc:      {"loinc", "loinccode"},
	relayed:    {"relayed"},
	panel:      {"panel"},
	issued:     {"issued", "issuedat", "reported", "reportedat", "reporttime", "resulted", "resultedat", "resulttime"},
	admitted:   {"admitted", "admissiontime", "admissiondate", "admittime", "admitdate", "admittedat"},
	discharged: {"discharged", "dischargetime", "dischargedate", "dischtime", "dischargedat"},
	outcome:    {"outcome"},
	until:      {"until", "stoptime"},
	born:       {"born", "dob", "dateofbirth", "birthdate"},
	ageYear:    {"age_year", "anchoryear"},
}

func (r role) String() string { return spellings[r][0] }

func roleNamed(text string) role {
	for r := range roles {
		if spellings[r][0] == text {
			return r
		}
	}
	return none
}

// columnFor returns the column whose header best names a role, or -1.
func columnFor(r role, keys []string) int {
	for _, spelling := range spellings[r] {
		for i, key := range keys {
			if key == spelling {
				return i
			}
		}
	}
	return -1
}

func keysOf(header []string) []string {
	keys := make([]string, len(header))
	for i, name := range header {
		keys[i] = sheet.Key(name)
	}
	return keys
}
