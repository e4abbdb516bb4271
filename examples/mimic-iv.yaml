# The hosp module of MIMIC-IV 2.2 (Johnson et al., PhysioNet): give the folder
# that holds admissions, patients, transfers, labevents and prescriptions.
# Its makers have shifted every date, so the zone is immaterial.
zone: UTC
prefix: m
other_codes: ignore

tables:
  - file: admissions*
    columns: {patient: subject_id, stay: hadm_id, admitted: admittime, discharged: dischtime,
              outcome: hospital_expire_flag, ward: careunit, age_year: anchor_year}
    join:
      - {file: patients*, on: subject_id}
      - {file: transfers*, on: hadm_id, unless: {eventtype: [ED, discharge]}, earliest: intime}

  - file: transfers*
    kind: transfer
    columns: {time: intime, ward: careunit}
    where: {eventtype: [transfer]}
    join: [{file: admissions*, on: hadm_id}]
    during: [admittime, dischtime]

  - file: labevents*
    columns: {time: charttime, code: itemid, value: valuenum, unit: valueuom}
    join: [{file: admissions*, on: hadm_id}]
    during: [admittime, dischtime]

  - file: prescriptions*
    kind: drug
    columns: {time: starttime, until: stoptime, code: drug}
    unless: {route: [PR]} # rectal preparations act locally
    join: [{file: admissions*, on: hadm_id}]
    during: [admittime, dischtime]

  - file: d_labitems*
    ignore: true

outcomes: {"0": alive, "1": died}

codes:
  anchor_age: age
  "50862": albumin
  "50863": alp
  "50861": alt
  "51275": aptt
  "50878": ast
  "50882": bicarbonate
  "50885": bilirubin
  "51006": bun
  "50893": calcium
  "50902": chloride
  "50912": creatinine
  "50931": glucose
  "51221": hematocrit
  "51222": hemoglobin
  "51237": inr
  "50813": lactate
  "50954": ldh
  "51133": lymphocytes
  "51244": lymphocytes_pct
  "50960": magnesium
  "51250": mcv
  "52075": neutrophils
  "51256": neutrophils_pct
  "50818": paco2
  "50821": pao2
  "50820": ph
  "50970": phosphate
  "51265": platelets
  "50971": potassium
  "51277": rdw
  "50983": sodium
  "51301": wbc

wards:
  Cardiac Vascular Intensive Care Unit (CVICU): {name: cvicu, level: icu}
  Coronary Care Unit (CCU): {name: ccu, level: icu}
  Medical Intensive Care Unit (MICU): {name: micu, level: icu}
  Medical/Surgical Intensive Care Unit (MICU/SICU): {name: micu-sicu, level: icu}
  Neuro Surgical Intensive Care Unit (Neuro SICU): {name: neuro-sicu, level: icu}
  Surgical Intensive Care Unit (SICU): {name: sicu, level: icu}
  Trauma SICU (TSICU): {name: tsicu, level: icu}
  Cardiac Surgery: cardiac-surgery
  Cardiology: cardiology
  Cardiology Surgery Intermediate: cardiology-surgery-intermediate
  Discharge Lounge: discharge-lounge
  Emergency Department Observation: emergency-department-observation
  Hematology/Oncology: hematology-oncology
  Hematology/Oncology Intermediate: hematology-oncology-intermediate
  Med/Surg: med-surg
  Med/Surg/GYN: med-surg-gyn
  Med/Surg/Trauma: med-surg-trauma
  Medicine: medicine
  Medicine/Cardiology: medicine-cardiology
  Medicine/Cardiology Intermediate: medicine-cardiology-intermediate
  Neuro Intermediate: neuro-intermediate
  Neuro Stepdown: neuro-stepdown
  Neurology: neurology
  Observation: observation
  PACU: pacu
  Psychiatry: psychiatry
  Surgery/Trauma: surgery-trauma
  Transplant: transplant
  Unknown: unknown
  Vascular: vascular
