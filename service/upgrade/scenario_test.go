package upgrade

import (
	"encoding/json"
	"fmt"
	"net/http"
	"syscall"
	"testing"
)

// The scenario is one morning on two wards. Each stay is named for what it shows, and its patient is "p-" and that name.

const configuration = `zone: UTC
retention: {log: 36500d}
channels:
  pager:
    webhook: {url: "${PAGER_URL}"}
routes:
  - {channels: [pager]}
`

var stays = []string{
	"well", "corrected", "merged", "discharged", "died", "erased-early", "erased-late",
	"unanswered", "acknowledged", "snoozed", "resolved", "owed",
}

// at returns a time of that morning, given as "08:00".
func at(clock string) string { return "2020-03-01T" + clock + ":00Z" }

// row writes an event, given its cells from kind to status.
func row(time, stay, cells string) string {
	return fmt.Sprintf("%s,p-%s,%[2]s,%s\n", time, stay, cells)
}

func admit(time, stay, ward string) string {
	return row(time, stay, "admit,,,,"+ward+",ward,,") + observe(time, stay, "age", 60+len(stay), "a")
}

func observe(time, stay, code string, value any, unit string) string {
	return row(time, stay, fmt.Sprintf("observation,%s,%v,%s,,,,", code, value, unit))
}

func vitals(time, stay string, breaths, spo2, pulse int) string {
	return observe(time, stay, "resp_rate", breaths, "/min") + observe(time, stay, "spo2", spo2, "%") +
		observe(time, stay, "heart_rate", pulse, "/min") + observe(time, stay, "systolic_bp", 120, "mm[Hg]") +
		observe(time, stay, "temperature", 37, "Cel") + observe(time, stay, "oxygen", "air", "") + observe(time, stay, "consciousness", "A", "")
}

func criticalResult(time, stay string) string { return observe(time, stay, "potassium", 7, "mmol/L") }

// A record is what the release said when the scenario ended.
type record struct {
	Tokens        map[string]string // by name
	PreviousModel string
	Alerts        []string // ids
	Facts         facts
}

// play runs the scenario up to 12:00, and leaves the service running with its pager down. The
// service is restarted on the way, so that some of the morning is in checkpoints and some only in the log.
func play(t *testing.T, dir, models, flags string) (*service, record) {
	write(t, dir, "wardcast.yaml", []byte(configuration))
	pager, flags := newPager(t), onEventClock+" "+flags
	s := serve(t, dir, pager, flags+" --model "+models+"/hybrid.json")
	r := record{Tokens: map[string]string{}, PreviousModel: s.model()}
	for name, rights := range map[string]string{
		"feed": `"role":"feed"`, "nurse": `"role":"clinician","wards":["east"],"for":"36500d"`,
		"revoked": `"role":"admin"`, "expired": `"role":"admin","for":"1s"`,
	} {
		var made struct{ ID, Token string }
		check(t, json.Unmarshal(s.do("POST /tokens", fmt.Sprintf(`{"name":%q,%s}`, name, rights)), &made))
		r.Tokens[name] = made.Token
		if name == "revoked" {
			s.do("DELETE /tokens/"+made.ID, "")
		}
	}

	var rows []string
	for i, stay := range stays {
		rows = append(rows, admit(at("08:00"), stay, "east"), vitals(at("08:10"), stay, 14+i%5, 96+i%3, 70+i))
	}
	s.send(rows...)
	s.send(
		row(at("09:00"), "corrected", "observation,crp,300,mg/L,,,crp-1,"), row(at("09:00"), "corrected", "observation,sodium,139,mmol/L,,,na-1,"),
		observe(at("09:00"), "well", "crp", "<5", "mg/L"), row(at("09:00"), "well", "drug,enoxaparin,,,,,,"),
		observe(at("09:00"), "well", "spo2", 400, "%"), // impossible, and so rejected
		row(at("09:30"), "well", "transfer,,,,west,ward,,"), row(at("10:00"), "discharged", "discharge,,alive,,,,,"),
	)
	s.send(criticalResult(at("11:00"), "acknowledged"), criticalResult(at("11:00"), "resolved"))
	s.do("POST /alerts/"+s.alert("acknowledged", "critical_lab").ID+"/ack", `{"reason":"on my way"}`)
	s.do("POST /alerts/"+s.alert("resolved", "critical_lab").ID+"/resolve", `{"reason":"haemolysed"}`)
	s.do("DELETE /patients/p-erased-early", "")
	s.stop(syscall.SIGTERM)

	s = serve(t, dir, pager, flags)
	s.do("PUT /model", string(read(models, "network.json")))
	s.send(
		row(at("09:00"), "corrected", "observation,crp,30,mg/L,,,crp-1,"), row(at("09:00"), "corrected", "observation,sodium,,,,,na-1,retracted"),
		at("11:10")+",p-merged,,merge,,p-survivor,,,,,\n", row(at("11:20"), "died", "discharge,,died,,,,,"),
	)
	s.do("DELETE /patients/p-erased-late", "")
	s.send(vitals(at("11:55"), "unanswered", 28, 88, 135), criticalResult(at("11:55"), "snoozed"))
	s.send(observe(at("12:00"), "well", "heart_rate", 72, "/min"))
	s.do("POST /alerts/"+s.alert("snoozed", "critical_lab").ID+"/snooze", `{"reason":"insulin running","for":"30m"}`)
	s.awaitDeliveries("delivered", "snoozed", "critical_lab", 2)
	s.awaitDeliveries("delivered", "unanswered", "news2", 1)
	pager.down.Store(true)
	s.send(criticalResult(at("12:00"), "owed"))
	s.awaitDeliveries("retrying", "owed", "critical_lab", 1)

	eventually(t, "a token expires", func() bool {
		status, _ := s.ask(r.Tokens["expired"], "GET /me", "")
		return status == http.StatusUnauthorized
	})
	for _, a := range s.alerts("") {
		r.Alerts = append(r.Alerts, a.ID)
	}
	r.Facts = s.survey(r)
	return s, r
}

// awaitDeliveries returns once so many notices of an alert are in a state.
func (s *service) awaitDeliveries(state, stay, rule string, n int) {
	s.t.Helper()
	route := "GET /deliveries?state=" + state + "&alert=" + s.alert(stay, rule).ID
	eventually(s.t, stay+" is "+state, func() bool {
		var list struct{ Deliveries []any }
		check(s.t, json.Unmarshal(s.do(route, ""), &list))
		return len(list.Deliveries) >= n
	})
}

// model returns the id of the model in force.
func (s *service) model() string {
	s.t.Helper()
	var model struct{ ID string }
	check(s.t, json.Unmarshal(s.do("GET /model", ""), &model))
	return model.ID
}

// survey asks the service about all that the scenario left.
func (s *service) survey(r record) facts {
	s.t.Helper()
	s.send()
	routes := []string{"/audit?limit=10000", "/stays", "/alerts", "/deliveries?state=delivered", "/rejections", "/tokens", "/model"}
	for _, stay := range stays {
		routes = append(routes, "/stays/"+stay, "/stays/"+stay+"/chart", "/stays/"+stay+"/events", "/stays/"+stay+"/forecasts", "/patients/p-"+stay)
	}
	for _, id := range r.Alerts {
		routes = append(routes, "/alerts/"+id)
	}
	found := facts{}
	for _, route := range routes {
		status, answer := s.ask(adminToken, "GET "+route, "")
		found.addAnswer(s.t, route, status, answer)
	}
	for name, token := range r.Tokens {
		for _, route := range []string{"/me", "/stays/corrected", "/stays/well"} {
			status, answer := s.ask(token, "GET "+route, "")
			found.addAnswer(s.t, name+" asks "+route, status, answer)
		}
	}
	return found
}

const (
	eventFields    = `events(\.length|\[\d+\]\.(time|patient|stay|kind|code|value|unit|ward|level|id|status|received))`
	forecastFields = `(model|as_of|p_death|p_icu|p_deteriorate_24h|p_deteriorate_7d|severity|remaining_p\d+|p_drug_\w+)`
	alertFields    = `(stay|patient|ward|rule|priority|state|opened)`
)

// reliedOn matches the names of the facts from survey that must not change.
var reliedOn = []string{
	`.*: http_status`,
	`/stays: \.stays\.length`,
	`/stays/[^/]+: \.(stay|patient|ward|level|open|admitted|events|news2\.score|latest\.\w+\.(value|unit|time))`,
	`/stays/[^/]+: \.forecast\.(model|p_death)`,
	`/stays/[^/]+: \.alerts\[\w+\]\.` + alertFields,
	`/stays/[^/]+/chart: \.(moves|observations\.\w+|drugs\.\w+)(\.length|\[\d+\](\.(time|ward|level|value|unit))?)`,
	`/stays/[^/]+/events: \.` + eventFields,
	`/stays/[^/]+/forecasts: \.forecasts\[.*\]\.(model|p_death)`,
	`/stays/(discharged|died)/forecasts: \.forecasts\[.*\]\.` + forecastFields, // an open stay's last is made again
	`/patients/.*: \.` + eventFields,
	`/alerts: \.alerts\[\w+\]\.` + alertFields,
	`/alerts/\w+: \.history\[.*\]\.(change|page|state|by|reason|summary|updated)`,
	`/deliveries.*\]\.(alert|channel|state)`,
	`/rejections: .*\]\.(source|cause|code|patient|reason)`,
	`/audit.*\]\.(who|role|action|patient|stay|status)`,
	`/tokens: .*\[(\w+)\]\.(name|role|wards.*|created|expires)`,
	`\w+ asks /me: \.(name|role|wards.*)`,
	`/model: \.(id|slice|card\.validation\.passed|card\.thresholds\.(warning|urgent))`,
}
