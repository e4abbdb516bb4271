package train

import (
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

// knownOrgans is what training knows before it sees a patient: which way each
// variable goes in the gravely ill, in the standard catalogue's units. The
// limits are round numbers in the manner of bedside severity scores, and not a
// validated score. Their sum, the burden, is one input whose weight is learnt,
// so a few deaths suffice to use it and many can overrule it.
func knownOrgans() []inputs.Organ {
	sign := func(code string, from, to, points float64) inputs.Sign {
		return inputs.Sign{Code: code, From: from, To: to, Points: points, Log: to > 3*from && from > 0}
	}
	ratio := func(code, per string, from, to, points float64) inputs.Sign {
		return inputs.Sign{Code: code, Per: per, From: from, To: to, Points: points}
	}
	unless := func(code, normal string, points float64) inputs.Sign {
		return inputs.Sign{Code: code, Normal: normal, Points: points}
	}
	organ := func(name string, signs ...inputs.Sign) inputs.Organ { return inputs.Organ{Name: name, Signs: signs} }
	return []inputs.Organ{
		organ("age", sign("age", 40, 90, 3)),
		organ("brain", sign("gcs", 15, 5, 3.5), unless("consciousness", "A", 2.5)),
		organ("breathing", sign("resp_rate", 20, 35, 1.5), sign("resp_rate", 10, 5, 1.5), sign("paco2", 50, 80, 1)),
		organ("oxygenation", sign("spo2", 95, 85, 1.5), sign("fio2", 35, 90, 1.5), ratio("pao2", "fio2", 3, 0.8, 1.5),
			sign("oxygen_flow", 0, 12, 1.5), unless("oxygen", "air", 0.75), sign("ventilated", 0, 1, 0.5)),
		organ("pulse", sign("heart_rate", 85, 135, 1.5), sign("heart_rate", 50, 35, 1)),
		organ("pressure", sign("systolic_bp", 115, 75, 1.5), sign("mean_bp", 75, 50, 1.5)),
		organ("temperature", sign("temperature", 36.3, 34.5, 1.5), sign("temperature", 38.5, 40.5, 0.5)),
		organ("kidney", sign("bun", 15, 70, 2), sign("urea", 5.4, 25, 2), sign("creatinine", 1.2, 3.5, 1)),
		organ("acidosis", sign("lactate", 1.5, 7, 2.5), sign("bicarbonate", 22, 12, 1.5), sign("ph", 7.35, 7.1, 2)),
		organ("liver", sign("bilirubin", 1, 8, 2), sign("ast", 40, 500, 1)),
		organ("clotting", sign("platelets", 150, 30, 1.5), sign("inr", 1.1, 2.5, 1.25), sign("d_dimer", 1, 15, 1.25)),
		organ("white cells", sign("wbc", 10, 25, 1.25), sign("wbc", 3.5, 1, 1), sign("neutrophils", 7, 20, 1.25)),
		organ("lymphocytes", sign("lymphocytes_pct", 20, 3, 1.25), sign("lymphocytes", 1.1, 0.3, 1)),
		organ("inflammation", sign("crp", 20, 200, 1.25), sign("procalcitonin", 0.1, 5, 1), sign("il6", 10, 300, 1)),
		organ("tissue injury", sign("ldh", 250, 900, 1.5), sign("troponin_i", 0.02, 1, 1), sign("troponin_t", 0.02, 1, 1),
			sign("nt_probnp", 300, 10000, 1)),
		organ("reserve", sign("albumin", 3.6, 2, 1.25), sign("rdw", 14, 20, 1.25)),
		organ("salts", sign("sodium", 143, 155, 1.25), sign("sodium", 133, 120, 0.75), sign("potassium", 5, 6.5, 0.75),
			sign("phosphate", 4.5, 8, 1)),
		organ("glucose", sign("glucose", 150, 350, 0.5), sign("glucose", 70, 40, 1)),
	}
}

// organsOf keeps the signs that a layout's variables can show.
func organsOf(layout *inputs.Layout) []inputs.Organ {
	readable := func(code string, words bool) bool {
		i := layout.Find(code)
		return i >= 0 && (len(layout.Variables[i].Words) > 0) == words && layout.Variables[i].Unit == clinical.Standard().Find(code).Unit
	}
	organs := []inputs.Organ{}
	for _, organ := range knownOrgans() {
		organ.Signs = slices.DeleteFunc(organ.Signs, func(s inputs.Sign) bool {
			return !readable(s.Code, s.Normal != "") || s.Per != "" && !readable(s.Per, false)
		})
		for _, s := range organ.Signs {
			organ.Unmeasured = max(organ.Unmeasured, rounded(s.Points*0.12)) // missing is not normal
		}
		if len(organ.Signs) > 0 {
			organs = append(organs, organ)
		}
	}
	return organs
}
