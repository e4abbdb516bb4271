package clinical

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/internal/testenv"
)

// substances gives the molar mass and the charge of what is measured both by mass and by amount.
var substances = map[string][2]float64{
	"sodium": {22.990, 1}, "potassium": {39.098, 1}, "chloride": {35.45, 1}, "bicarbonate": {61.017, 1},
	"calcium": {40.078, 2}, "ionised_calcium": {40.078, 2}, "magnesium": {24.305, 2}, "phosphate": {30.974, 0}, "creatinine": {113.12, 0},
	"bun": {28.014, 0}, "urea": {60.06, 0}, "glucose": {180.16, 0}, "lactate": {90.08, 1},
	"cholesterol": {386.65, 0}, "bilirubin": {584.66, 0}, "hemoglobin": {16114.5, 0},
}

// convertByUCUM asks the National Library of Medicine's UCUM library for each conversion. It answers null where it cannot.
const convertByUCUM = `
const ucum = require(process.argv[1]).UcumLhcUtils.getInstance();
const asked = JSON.parse(require("fs").readFileSync(0, "utf8"));
const answers = asked.map(({From, X, To, Mass, Charge}) => {
  const molar = [From, To].filter(unit => /mol|eq/.test(unit)).length, charged = /eq/.test(From + To);
  const options = {...(molar == 1 && {molecularWeight: Mass}), ...(charged && {charge: Charge})};
  return ucum.convertUnitTo(From, X, To, options).toVal;
});
process.stdout.write(JSON.stringify(answers));`

func TestUnitsAgreeWithUCUM(t *testing.T) {
	library, node := testenv.NodePackage(t, "@lhncbc/ucum-lhc"), testenv.Program(t, "node")
	type question struct {
		From, To        string
		X, Mass, Charge float64
		name            string
		ours            float64
	}
	// Spellings that the catalogue reduces to one of its units, and that are UCUM too.
	spellings := strings.Fields(`10*3/uL 10*3/mm3 /nL 10*6/L /mm3 {cells}/uL 10^9/L {beats}/min min-1 ug/L pg/mL mg/L ug/mL g% mg% mmol.L-1 L.min-1 mg/(100.mL)`)
	var questions []question
	for _, v := range Standard().Variables() {
		units := spellings
		for unit := range v.OtherUnits {
			units = append(units, unit)
		}
		for _, unit := range units {
			conversion, err := v.conversion(unit)
			if err != nil || unit == "G/L" || v.Unit == "[pH]" { // G/L is 10*9/L in laboratories, and gauss a litre in UCUM
				continue
			}
			questions = append(questions, question{unit, v.Unit, 100, substances[v.Name][0], substances[v.Name][1], v.Name, (100 - conversion.Offset) * conversion.Factor})
		}
	}
	asked, _ := json.Marshal(questions)
	command := exec.CommandContext(t.Context(), node, "-e", convertByUCUM, library)
	command.Stdin = bytes.NewReader(asked)
	output, err := command.Output()
	var answers []float64
	if err = errors.Join(err, json.Unmarshal(output, &answers)); err != nil || len(answers) != len(questions) {
		t.Fatalf("%v: %s", err, output)
	}
	for i, q := range questions {
		if math.Abs(answers[i]/q.ours-1) > 0.001 {
			t.Errorf("%s: 100 %s is %v %s, and by UCUM %v", q.name, q.From, q.ours, q.To, answers[i])
		}
	}
	t.Logf("%d conversions", len(questions))
}

func TestUnitsAsPeopleWriteThem(t *testing.T) {
	for unit, spellings := range map[string]string{
		"10*9/L": "Thousand/uL|x10E3/uL|K/mcL|×10⁹/L|10^3/mm^3|x10(3)/uL|K/cumm|giga.l-1",
		"/uL":    "{cells}/uL|cells/mm3|#/uL|/mm³|/cumm|cells/µL",
		"mm[Hg]": "mm(hg)|mm Hg|Torr",
		"[pH]":   "pH units|units",
		"meq/L":  "mEq/L|MEQ/l",
		"umol/L": "µmol/l|micromol/L|mcmol/L",
		"Cel":    "°C|degrees C|deg C",
		"L/min":  "litres/minute|lpm",
		"/min":   "beats per minute|breaths/minute",
	} {
		for spelling := range strings.SplitSeq(spellings, "|") {
			if !SameUnit(spelling, unit) {
				t.Errorf("%s is read as %q, not as %s", spelling, unitKey(spelling), unit)
			}
		}
	}
}

func TestLOINCCheckDigits(t *testing.T) {
	for _, v := range Standard().Variables() {
		for _, code := range v.LOINC {
			number, check, _ := strings.Cut(code, "-")
			sum := 0
			for i := range number {
				digit := int(number[len(number)-1-i] - '0')
				if i%2 == 0 {
					digit *= 2
				}
				sum += digit/10 + digit%10
			}
			if strconv.Itoa((10-sum%10)%10) != check {
				t.Errorf("%s: %s has a wrong check digit", v.Name, code)
			}
		}
	}
}
