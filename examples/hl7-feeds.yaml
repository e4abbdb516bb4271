# Two HL7 senders with local codes: the test messages of UCLH's Emap, which
# follow Epic's, and Google's Simulated Hospital. In the service's
# configuration, all of this goes under the key feeds.
zone: Europe/London
test_data: true # these samples are marked as for training; leave this out in a hospital

wards:
  T03: icu

variables:
  - {name: egfr, label: eGFR, unit: mL/min, plausible: {low: 0, high: 250}}

senders:
  EPIC:
    authority: MRENTR
  EPIC@Vitals:
    authority: MRENTR
    codes:
      "5": blood_pressure
      "6": {name: temperature, unit: "[degF]"}
      "8": heart_rate
      "9": resp_rate
      "10": spo2
      "6466": consciousness
      "3040109304": {name: oxygen, values: {Supplemental Oxygen: oxygen, Room Air: air}}
      "28315": ignore # the sender's own NEWS
  Corepoint:
    authority: MRENTR
    codes: {ALB: albumin, BILI: bilirubin, RDWU: rdw}

  SIMHOSP:
    authority: SIMULATOR MRN
    unit_names: {MLMIN: mL/min}
    other_codes: ignore
    codes: # a key may be the code or its label
      AVPU: consciousness
      Cholesterol: cholesterol
      Creatinine: creatinine
      eGFR*: egfr
      Haemoglobin: hemoglobin
      InsOxy: fio2
      Lymphocytes: lymphocytes
      Neutrophils: neutrophils
      OxyL: oxygen_flow
      Platelet Count: platelets
      Potassium: potassium
      Sodium: sodium
      Urea: urea
      White Cell Count: wbc
