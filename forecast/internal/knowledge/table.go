package knowledge

// Systems returns the table of signs, in the standard catalogue's units and with no priors yet.
//
// The limits and weights are model-written round numbers in the manner of
// bedside severity scores. They are not a validated score.
func Systems() []System {
	sign := func(code string, weight, normal, abnormal, severe, deep float64) Sign {
		return Sign{Code: code, Weight: weight, Limits: [...]float64{normal, abnormal, severe, deep}}
	}
	grave := func(s Sign) Sign { s.Grave = true; return s }
	worded := func(s Sign, words ...string) Sign { s.Words = words; return s }
	system := func(name string, signs ...Sign) System { return System{Name: name, Signs: signs} }
	vital := func(name string, signs ...Sign) System { return System{Name: name, Signs: signs, Credit: 0.3} }
	return []System{
		vital("brain",
			grave(sign("gcs", 3.5, 15, 13, 8, 3)),
			grave(worded(sign("consciousness", 3.5, 0, 0.7, 2, 3.5), "A", "C", "V", "P", "U"))),
		vital("breathing",
			grave(sign("resp_rate", 2, 18, 22, 30, 40)), grave(sign("resp_rate", 2, 12, 10, 8, 6)),
			sign("paco2", 1.25, 45, 52, 65, 85), sign("paco2", 0.75, 35, 31, 26, 20)),
		vital("oxygenation",
			grave(sign("spo2", 2, 97, 94, 88, 80)), sign("sao2", 1.5, 96, 93, 88, 80),
			sign("pao2", 1.5, 85, 70, 55, 40), sign("fio2", 1.75, 21, 40, 60, 95),
			sign("oxygen_flow", 1.75, 0, 2, 6, 14), worded(sign("oxygen", 1.5, 0, 0.6, 1.2, 2), "air", "oxygen"),
			sign("ventilated", 1, 0, 0.6, 1.2, 2)),
		vital("pulse",
			grave(sign("heart_rate", 2, 80, 98, 130, 160)), grave(sign("heart_rate", 1.5, 60, 50, 40, 32))),
		vital("pressure",
			grave(sign("systolic_bp", 2, 120, 105, 88, 70)), grave(sign("systolic_bp", 1, 150, 185, 220, 250)),
			grave(sign("mean_bp", 2, 80, 70, 58, 45)), sign("mean_bp", 0.75, 105, 120, 140, 165),
			grave(sign("diastolic_bp", 1.25, 65, 52, 36, 25)), sign("diastolic_bp", 0.75, 90, 105, 120, 140)),
		vital("temperature",
			grave(sign("temperature", 1.75, 36.6, 36, 35, 33)), grave(sign("temperature", 1.25, 37.2, 38.2, 39.5, 41))),
		system("kidney",
			sign("bun", 2.25, 15, 24, 45, 85), sign("urea", 2.25, 5.4, 8.5, 16, 30), sign("creatinine", 1.25, 1, 1.4, 2.3, 4.5)),
		system("acid and base",
			grave(sign("lactate", 3, 1.2, 2.2, 5, 10)), sign("bicarbonate", 1.75, 24, 21, 16, 10), sign("bicarbonate", 0.5, 29, 33, 38, 45),
			grave(sign("ph", 2.25, 7.38, 7.32, 7.2, 7)), sign("ph", 0.75, 7.44, 7.49, 7.56, 7.68), sign("base_excess", 1.75, -1, -4, -9, -16)),
		system("liver",
			sign("bilirubin", 2.25, 0.8, 1.4, 3.5, 10), sign("bilirubin_direct", 1.5, 0.3, 0.6, 2, 6),
			sign("ast", 1.25, 30, 60, 200, 800), sign("alt", 0.75, 35, 70, 250, 1000), sign("alp", 0.5, 100, 150, 300, 700)),
		system("clotting",
			sign("platelets", 1.75, 200, 140, 70, 20), sign("platelets", 0.25, 400, 500, 750, 1100), sign("inr", 1.5, 1.05, 1.25, 1.8, 3.5),
			sign("aptt", 0.75, 33, 42, 65, 110), sign("fibrinogen", 0.75, 2.2, 1.8, 1.2, 0.6),
			sign("d_dimer", 1.5, 0.5, 1.5, 6, 20), sign("d_dimer_ddu", 1.5, 0.25, 0.75, 3, 10)),
		system("white cells",
			sign("wbc", 1.5, 8, 12, 18, 30), sign("wbc", 1.25, 5, 3.5, 2, 0.7),
			sign("neutrophils", 1.5, 5, 8, 13, 22), sign("neutrophils", 1.25, 2.2, 1.5, 0.8, 0.2), sign("neutrophils_pct", 1, 65, 78, 88, 95)),
		system("lymphocytes", sign("lymphocytes_pct", 1.5, 25, 16, 8, 2), sign("lymphocytes", 1.1, 1.4, 1, 0.6, 0.25)),
		system("inflammation",
			sign("crp", 1.5, 5, 30, 100, 250), sign("procalcitonin", 1.25, 0.05, 0.2, 1, 8),
			sign("il6", 1.25, 7, 20, 80, 400), sign("ferritin", 0.75, 300, 700, 1800, 5000)),
		system("tissue injury",
			sign("ldh", 1.75, 220, 300, 520, 1000), sign("troponin_i", 1.25, 0.01, 0.04, 0.3, 2),
			sign("troponin_t", 1.25, 0.01, 0.04, 0.3, 2), sign("nt_probnp", 1.25, 200, 700, 3000, 14000)),
		system("reserve",
			sign("albumin", 1.5, 4, 3.4, 2.6, 1.8), sign("rdw", 1.5, 13.5, 15, 17.5, 21),
			sign("hemoglobin", 0.75, 13, 10.5, 7.5, 5), sign("hemoglobin", 0.25, 16, 17.5, 19, 21), sign("hematocrit", 0.75, 38, 31, 23, 15)),
		system("salts",
			sign("sodium", 1.5, 142, 146, 151, 160), sign("sodium", 1, 137, 132, 125, 115),
			grave(sign("potassium", 1.25, 4.5, 5.3, 6.2, 7.5)), sign("potassium", 1, 3.8, 3.3, 2.7, 2),
			sign("calcium", 0.75, 8.9, 8.2, 7.2, 6), sign("calcium", 0.75, 10, 10.8, 12.5, 14.5),
			sign("magnesium", 0.5, 1.8, 1.5, 1.1, 0.7), sign("magnesium", 0.5, 2.2, 2.7, 3.6, 5),
			sign("phosphate", 1.25, 4, 4.8, 6.5, 9), sign("phosphate", 0.5, 2.7, 2.1, 1.4, 0.8)),
		system("glucose", sign("glucose", 0.75, 115, 170, 280, 500), sign("glucose", 1.5, 80, 68, 50, 30)),
	}
}
