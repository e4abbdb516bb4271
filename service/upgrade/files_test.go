package upgrade

import (
	"encoding/json"
	"strings"
	"testing"
)

// fileCommands read the release's models, triage models and mappings, and print CSV.
var fileCommands = []string{
	"predict --model hybrid.json --at 24h events.csv",
	"predict --model network.json --at 24h events.csv",
	"predict --model learner.json --at 24h events.csv",
	"triage predict --model madrid.json cases.csv",
	"triage predict --model crabns.json cases.csv",
	"triage predict --model isw.json cases.csv",
	"convert --mapping examples/tongji.yaml workbook.csv",
	"convert --mapping examples/hl7-feeds.yaml vitals.hl7",
	"convert --mapping examples/mimic-iv.yaml hosp",
}

// mappedInputs are invented records in the layouts that the release's example mappings explain.
var mappedInputs = map[string]string{
	"workbook.csv": "PATIENT_ID,RE_DATE,Admission time,Discharge time,outcome,albumin,creatinine\n" +
		"1,2020-02-01 09:00:00,2020-02-01 08:00:00,2020-02-05 08:00:00,0,35,88\n",
	"vitals.hl7": "MSH|^~\\&|EPIC|Vitals|||20200301081500||ORU^R01|1|P|2.4\rPID|||1^^^MRENTR^MRN\rPV1||I|T03||||||||||||||||v1\rOBR|1\r" +
		"OBX|1|NM|8||72||||||F|||20200301081000\rOBX|2|NM|6||98.6||||||F|||20200301081000\r",
	"hosp/admissions.csv": "subject_id,hadm_id,admittime,dischtime,hospital_expire_flag\n1,2,2150-01-01 08:00:00,2150-01-05 08:00:00,0\n",
	"hosp/patients.csv":   "subject_id,gender,anchor_age,anchor_year\n1,F,70,2149\n",
	"hosp/transfers.csv":  "subject_id,hadm_id,eventtype,careunit,intime\n1,2,admit,Medicine,2150-01-01 08:00:00\n",
}

func surveyFiles(t *testing.T, dir string) facts {
	found := facts{}
	for _, line := range fileCommands {
		found.addTable(line, run(t, dir, line))
	}
	return found
}

func TestModelsAndMappings(t *testing.T) {
	t.Parallel()
	dir := unpack(t, "files")
	var release facts
	check(t, json.Unmarshal(read(dir, "facts.json"), &release))
	compare(t, release, surveyFiles(t, dir),
		`.*: rows`,
		`predict .*, (stay|as_of|p_death)`,
		`triage .*, (stay|call|p_.*)`,
		`convert .*, (time|patient|stay|kind|code|value|unit|ward|level)`,
	)
}

// The check opens no connection, so the hosts in the examples are not reached.
func TestConfiguration(t *testing.T) {
	t.Parallel()
	dir := unpack(t, "files")
	for _, file := range []string{"examples/wardcast.yaml", "deploy/wardcast.yml"} {
		run(t, dir, "config check "+file, "NURSE_CALL_SECRET=c2VjcmV0LWZvci10aGUtdXBncmFkZS10ZXN0cy0wMTIz", "NTFY_TOKEN=token",
			"PAGERDUTY_KEY="+strings.Repeat("0", 32), "SMTP_PASSWORD=password", "SLACK_URL=https://slack.example.org/hook")
	}
}
