# The COVID-19 workbook of Tongji Hospital, Wuhan (Yan et al., Nature Machine
# Intelligence 2020), with its English headers: one row for each blood sample.
# The workbook states no units, so the laboratory's usual ones are given here.
zone: Asia/Shanghai
prefix: t
other_codes: ignore

tables:
  - columns:
      patient: PATIENT_ID
      stay: PATIENT_ID
      time: RE_DATE
      admitted: Admission time
      discharged: Discharge time
      outcome: outcome
    fill_down: [PATIENT_ID]
    set: {ward: covid}
    during: [Admission time, Discharge time]

outcomes: {"0": alive, "1": died}

# Headers that are names in the catalogue need only a unit, if several are in use.
units:
  albumin: g/L
  bilirubin: umol/L
  calcium: mmol/L
  cholesterol: mmol/L
  creatinine: umol/L
  fibrinogen: g/L
  glucose: mmol/L
  hematocrit: "%"
  hemoglobin: g/L
  lymphocytes: 10*9/L
  neutrophils: 10*9/L
  platelets: 10*9/L
  urea: mmol/L
  wbc: 10*9/L

codes:
  gender: {name: sex, values: {"1": male, "2": female}}
  (%)lymphocyte: lymphocytes_pct
  Activation of partial thromboplastin time: aptt
  Amino-terminal brain natriuretic peptide precursor(NT-proBNP): {name: nt_probnp, unit: pg/mL}
  D-D dimer: {name: d_dimer, unit: ug/mL}
  glutamic-pyruvic transaminase: alt
  High sensitivity C-reactive protein: {name: crp, unit: mg/L}
  Hypersensitive cardiac troponinI: {name: troponin_i, unit: pg/mL}
  International standard ratio: inr
  PLT distribution width: pdw
