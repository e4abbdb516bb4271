# A configuration for `wardcast serve --config`. Every key is optional;
# docs/configuration.md lists them all. Try it with `wardcast config check`.
zone: Europe/London
units: si
public_url: https://wardcast.example.org

access:
  proxy: true # a proxy in front provides TLS

feeds:
  variables:
    - {name: ammonia, label: Ammonia, group: lab, unit: umol/L}
  senders:
    LAB:
      codes: {POT: potassium, NH3: ammonia}

# The hospital's alert settings, laid over the defaults.
alerts:
  critical_lab:
    limits:
      ammonia: {high: 100, very_high: 200}
  critical_vital:
    child_limits:
      spo2: {low: 90, very_low: 82}
  escalate:
    high: [5m, 10m] # the last wait repeats until someone answers

# The hospital's own rules. `config check` runs their examples.
rules:
  falling_haemoglobin:
    advice: Look for bleeding, and tell the responsible doctor.
    applies: {level: ward, unless: [palliative]}
    units: {hemoglobin: g/L}
    change:
      - {of: hemoglobin, falls_by: 20, within: 24h, priority: medium}
    examples:
      - {earlier: {20h: {hemoglobin: 121}}, readings: {hemoglobin: 98}, expect: medium}
      - {earlier: {20h: {hemoglobin: 121}}, readings: {hemoglobin: 110}, expect: none}

# Each ward's settings, laid over the hospital's.
wards:
  renal:
    critical_lab:
      limits:
        potassium: {low: 2.8, high: 6.5, very_high: 7}
  day-unit:
    rules: {aki: {enabled: false}} # its patients come for dialysis
    overdue: {enabled: false}
    silent_feed: 0s # closed at night

channels:
  nurse-call:
    webhook:
      url: https://nursecall.example.org/wardcast
      secret: ${NURSE_CALL_SECRET}
  renal-phones:
    ntfy: {url: "https://ntfy.example.org", topic: renal, token: "${NTFY_TOKEN}"}
  outreach:
    pagerduty:
      routing_key: ${PAGERDUTY_KEY}
  bed-managers:
    email:
      server: smtp.example.org:587
      username: wardcast
      password: ${SMTP_PASSWORD}
      from: wardcast@example.org
      to: [beds@example.org]
  informatics:
    slack:
      url: ${SLACK_URL}

routes:
  - {channels: [nurse-call], rules: [news2, risk, critical_lab, critical_vital, repeat, overdue, silent_feed]}
  - {channels: [renal-phones], wards: [renal]}
  - {channels: [outreach], rules: [news2, risk, critical_vital], priority: high}
  - {channels: [outreach], rules: [news2, risk, critical_lab, critical_vital], step: 2} # nobody has answered
  - {channels: [bed-managers], rules: [overflow]}
  - {channels: [informatics], rules: [silent_feed, wrong_clock, unreadable_input, record_behind, shadow]}
  - {channels: [informatics], otherwise: true}

capacity:
  wards: {renal: 24, day-unit: 10}
  icu: 12
holidays: [01-01, 12-25, 2027-03-26]

retention:
  log: 30d
  history: 3650d
