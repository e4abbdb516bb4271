# The rules that come with wardcast. docs/rules.md gives their sources, and what each leaves out.
# To change one, copy it into your configuration under another name, and switch this one off.
rules:
  aki:
    label: Acute kidney injury
    advice: >-
      Tell the responsible doctor. Review fluids, urine output, potassium, and drugs that harm or need the kidneys.
      Repeat the creatinine.
    applies: {unless: [dialysis, palliative]}
    units: {creatinine: umol/L}
    change:
      - {name: stage 1, priority: low, of: creatinine, rises_by: 26.5, within: 48h}
      - {name: stage 1, priority: low, of: creatinine, times: 1.5, within: 7d, usual: 365d}
      - {name: stage 2, priority: medium, of: creatinine, times: 2, within: 7d, usual: 365d}
      - {name: stage 3, priority: high, of: creatinine, rises_by: 26.5, within: 48h, to: ">= 353.6"}
      - {name: stage 3, priority: high, of: creatinine, times: 1.5, within: 7d, usual: 365d, to: ">= 353.6"}
      - {name: stage 3, priority: high, of: creatinine, times: 3, within: 7d, usual: 365d}
    examples:
      - {earlier: {26h: {creatinine: 70}}, readings: {creatinine: 420}, expect: stage 3}
      - {earlier: {48h: {creatinine: 100}}, readings: {creatinine: 126.5}, expect: stage 1}
      - {earlier: {49h: {creatinine: 100}}, readings: {creatinine: 140}, expect: none}
      - {earlier: {200d: {creatinine: 80}}, readings: {creatinine: 160}, expect: stage 2}
      - {earlier: {24h: {creatinine: 330}}, readings: {creatinine: 360}, expect: stage 3}
      - {earlier: {24h: {creatinine: 400}}, readings: {creatinine: 410}, expect: none}
      - {earlier: {400d: {creatinine: 80}}, readings: {creatinine: 400}, expect: unknown}
      - {earlier: {44h: {creatinine: 400}}, readings: {creatinine: 800, dialysis: "yes"}, expect: excluded}

  qsofa:
    label: qSOFA sepsis screen
    off: true
    advice: Could this be an infection? If so, ask for an urgent review, and start the hospital's sepsis pathway.
    applies: {age: ">= 16", level: ward, pregnant: false, unless: [palliative]}
    score:
      items:
        - {of: resp_rate, bands: {"< 22": 0, ">= 22": 1}}
        - {of: systolic_bp, bands: {"<= 100": 1, "> 100": 0}}
        - {of: consciousness, bands: {A: 0, C: 1, V: 1, P: 1, U: 1}}
        - {of: gcs, instead_of: consciousness, bands: {"< 15": 1, "15": 0}}
      totals:
        - {from: 2, priority: medium}
        - {from: 3, priority: high}
    examples:
      - {readings: {resp_rate: 22, systolic_bp: 100, consciousness: A}, expect: medium, total: 2}
      - {readings: {resp_rate: 30, systolic_bp: 85, gcs: 14}, expect: high}
      - {readings: {resp_rate: 21, systolic_bp: 101, consciousness: C}, expect: none, total: 1}
      - {readings: {resp_rate: 30, systolic_bp: 85, age: 4}, expect: excluded}

  sirs:
    label: SIRS sepsis screen
    off: true
    advice: Could this be an infection? If so, look for signs of organ failure, and follow the hospital's sepsis pathway.
    applies: {age: ">= 16", level: ward, pregnant: false, unless: [palliative]}
    units: {temperature: Cel, wbc: 10*9/L}
    window: 24h
    score:
      items:
        - {of: temperature, bands: {"< 36": 1, 36 to 38: 0, "> 38": 1}}
        - {of: heart_rate, bands: {"<= 90": 0, "> 90": 1}}
        - {of: resp_rate, bands: {"<= 20": 0, "> 20": 1}}
        - {of: wbc, bands: {"< 4": 1, 4 to 12: 0, "> 12": 1}}
      totals:
        - {from: 2, priority: low}
    examples:
      - {earlier: {20h: {wbc: 12.1}}, readings: {temperature: 38.1, heart_rate: 80, resp_rate: 16}, expect: low, total: 2}
      - {readings: {temperature: 38, heart_rate: 90, resp_rate: 20, wbc: 12}, expect: none, total: 0}
      - {readings: {temperature: 39, heart_rate: 80, resp_rate: 16}, expect: unknown}

  pews:
    label: Bedside PEWS
    off: true
    advice: Call the paediatric team now, and consider the critical care team. Monitor continuously.
    applies: {age: "< 216", level: ward, unless: [palliative]}
    units: {age: mo, fio2: "%"}
    score:
      items:
        - {of: heart_rate, age: "< 3", bands: {"<= 80": 4, 81 to 90: 2, 91 to 110: 1, 111 to 149: 0, 150 to 179: 1, 180 to 189: 2, ">= 190": 4}}
        - {of: heart_rate, age: "3 to < 12", bands: {"<= 70": 4, 71 to 80: 2, 81 to 100: 1, 101 to 149: 0, 150 to 169: 1, 170 to 179: 2, ">= 180": 4}}
        - {of: heart_rate, age: "12 to < 48", bands: {"<= 60": 4, 61 to 70: 2, 71 to 90: 1, 91 to 119: 0, 120 to 149: 1, 150 to 169: 2, ">= 170": 4}}
        - {of: heart_rate, age: "48 to < 144", bands: {"<= 50": 4, 51 to 60: 2, 61 to 70: 1, 71 to 109: 0, 110 to 129: 1, 130 to 150: 2, ">= 151": 4}}
        - {of: heart_rate, age: ">= 144", bands: {"<= 40": 4, 41 to 49: 2, 50 to 60: 1, 61 to 99: 0, 100 to 119: 1, 120 to 139: 2, ">= 140": 4}}
        - {of: systolic_bp, age: "< 3", bands: {"<= 45": 4, 46 to 50: 2, 51 to 60: 1, 61 to 79: 0, 80 to 99: 1, 100 to 129: 2, ">= 130": 4}}
        - {of: systolic_bp, age: "3 to < 12", bands: {"<= 60": 4, 61 to 70: 2, 71 to 80: 1, 81 to 99: 0, 100 to 119: 1, 120 to 149: 2, ">= 150": 4}}
        - {of: systolic_bp, age: "12 to < 48", bands: {"<= 65": 4, 66 to 75: 2, 76 to 90: 1, 91 to 109: 0, 110 to 124: 1, 125 to 159: 2, ">= 160": 4}}
        - {of: systolic_bp, age: "48 to < 144", bands: {"<= 70": 4, 71 to 80: 2, 81 to 90: 1, 91 to 119: 0, 120 to 139: 1, 140 to 169: 2, ">= 170": 4}}
        - {of: systolic_bp, age: ">= 144", bands: {"<= 75": 4, 76 to 85: 2, 86 to 100: 1, 101 to 129: 0, 130 to 149: 1, 150 to 189: 2, ">= 190": 4}}
        - {of: resp_rate, age: "< 3", bands: {"<= 15": 4, 16 to 19: 2, 20 to 29: 1, 30 to 60: 0, 61 to 80: 1, 81 to 90: 2, ">= 91": 4}}
        - {of: resp_rate, age: "3 to < 12", bands: {"<= 15": 4, 16 to 19: 2, 20 to 24: 1, 25 to 50: 0, 51 to 70: 1, 71 to 80: 2, ">= 81": 4}}
        - {of: resp_rate, age: "12 to < 48", bands: {"<= 12": 4, 13 to 15: 2, 16 to 19: 1, 20 to 40: 0, 41 to 60: 1, 61 to 70: 2, ">= 71": 4}}
        - {of: resp_rate, age: "48 to < 144", bands: {"<= 10": 4, 11 to 14: 2, 15 to 19: 1, 20 to 30: 0, 31 to 40: 1, 41 to 50: 2, ">= 51": 4}}
        - {of: resp_rate, age: ">= 144", bands: {"<= 9": 4, "10": 2, "11": 1, 12 to 16: 0, 17 to 22: 1, 23 to 29: 2, ">= 30": 4}}
        - {of: capillary_refill, bands: {"< 3": 0, ">= 3": 4}}
        - {of: resp_effort, bands: {normal: 0, mild: 1, moderate: 2, severe: 4}}
        - {of: spo2, bands: {"<= 90": 2, 91 to 94: 1, "> 94": 0}}
        - {of: oxygen, bands: {air: 0, oxygen: 2}}
        - {of: oxygen_flow, instead_of: oxygen, bands: {"0": 0, "> 0 to < 4": 2, ">= 4": 4}}
        - {of: fio2, instead_of: oxygen, bands: {"<= 21": 0, "> 21 to < 50": 2, ">= 50": 4}}
      totals:
        - {from: 8, priority: high}
    examples:
      - readings: {age: 2, heart_rate: 140, systolic_bp: 70, resp_rate: 45, capillary_refill: 2, resp_effort: normal, spo2: 98, oxygen: air}
        expect: none
        total: 0
      - {readings: {age: 150, heart_rate: 140, systolic_bp: 70, resp_rate: 45}, expect: high, total: 12}
      - {readings: {age: 24, heart_rate: 150, resp_effort: mild, spo2: 92, oxygen: oxygen, oxygen_flow: 4}, expect: high, total: 8}
      - {readings: {age: 24, heart_rate: 149, resp_effort: mild, spo2: 92, oxygen: oxygen, oxygen_flow: 4}, expect: unknown, total: 7}
      - {readings: {age: 216, heart_rate: 140, systolic_bp: 70}, expect: excluded}

  mewc:
    label: Maternal early warning
    off: true
    advice: Check the reading again, and ask for an urgent bedside review by the obstetric team.
    applies: {pregnant: true, level: ward}
    score:
      items:
        - {of: systolic_bp, bands: {"< 90": 1, 90 to 160: 0, "> 160": 1}}
        - {of: diastolic_bp, bands: {"<= 100": 0, "> 100": 1}}
        - {of: heart_rate, bands: {"< 50": 1, 50 to 120: 0, "> 120": 1}}
        - {of: resp_rate, bands: {"< 10": 1, 10 to 30: 0, "> 30": 1}}
        - {of: spo2, bands: {"< 95": 1, ">= 95": 0}}
        - {of: consciousness, bands: {A: 0, C: 1, V: 1, P: 1, U: 1}}
        - {of: gcs, instead_of: consciousness, bands: {"< 15": 1, "15": 0}}
      totals:
        - {from: 1, priority: medium}
        - {from: 2, priority: high}
    examples:
      - {readings: {pregnant: "yes", systolic_bp: 160, diastolic_bp: 100, heart_rate: 120, resp_rate: 30, spo2: 95, consciousness: A}, expect: none}
      - {readings: {pregnant: "yes", systolic_bp: 150, diastolic_bp: 101}, expect: medium}
      - {readings: {pregnant: "yes", systolic_bp: 85, heart_rate: 125}, expect: high}
      - {readings: {systolic_bp: 85, heart_rate: 125}, expect: excluded}
