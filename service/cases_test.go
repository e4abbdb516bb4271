package service

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service/config"
)

// troubles gives the right result of each small input that the first release got wrong.
var troubles = map[string]func(*trial){
	"readmit-same-visit.hl7": func(c *trial) { c.beds("W2"); c.pages("W2", alerts.CriticalLab, "7.1") },
	"ed-result.hl7": func(c *trial) {
		c.beds("W2")
		c.shows(c.pages("W2", alerts.CriticalLab, "7.1").Stay, "potassium", "7.1")
	},
	"ed-alert-closed.hl7": func(c *trial) {
		first, followed := c.pages("ED", alerts.CriticalLab, "7.1"), c.pages("W2", alerts.CriticalLab, "7.1")
		if standing := c.beds("W2")[0].Alerts; followed.ID != first.ID || !slices.ContainsFunc(standing, func(a alerts.Alert) bool { return a.ID == first.ID }) {
			c.Errorf("the alert %s did not follow the patient: %+v", first.ID, standing)
		}
	},
	"before-admission.csv": func(c *trial) { c.pages("W1", alerts.CriticalLab, "7.5"); c.shows("V1", "potassium", "7.5") },
	"visit-collision.hl7": func(c *trial) {
		beds, page := c.beds("N1", "S1"), c.pages("S1", alerts.CriticalLab, "7.1")
		if opened := c.shows(page.Stay, "potassium", "7.1"); beds[0].Stay == beds[1].Stay || opened.Patient != beds[1].Patient {
			c.Errorf("the stays are %s and %s, and the page opens patient %s", beds[0].Stay, beds[1].Stay, opened.Patient)
		}
		c.shows(beds[0].Stay, "potassium", "")
	},
	"two-open-stays.hl7":        func(c *trial) { c.beds("W2") },
	"completed-location.ndjson": func(c *trial) { c.beds("W2"); c.pages("W2", alerts.NEWS2) },
	"slower-result.csv":         func(c *trial) { c.pages("W1", alerts.CriticalLab, "7.5", "4.2") },
	"date-only.hl7":             func(c *trial) { c.pages("W1", alerts.CriticalLab, "7.1") },
	"two-obx.hl7": func(c *trial) {
		var chart struct{ Observations map[string][]clinical.Reading }
		call(c.T, c.service, http.MethodGet, "/api/v1/stays/"+c.pages("W1", alerts.CriticalLab, "7.1").Stay+"/chart", "", &chart)
		if len(chart.Observations["potassium"]) != 2 {
			c.Errorf("the chart has %+v", chart)
		}
	},
	"training-message.hl7": func(c *trial) {
		if standing := c.beds("W1")[0].Alerts; !slices.ContainsFunc(standing, func(a alerts.Alert) bool { return a.Rule == alerts.CriticalLab }) {
			c.Errorf("the alerts are %+v", standing)
		}
	},
	"urine-ph.hl7":        func(c *trial) { c.shows("V1", "ph", ""); c.raisesNo(alerts.CriticalLab) },
	"ionised-calcium.hl7": func(c *trial) { c.shows("V1", "calcium", ""); c.raisesNo(alerts.CriticalLab) },
	"units.hl7": func(c *trial) {
		for code, value := range map[string]string{"neutrophils": "0.08", "platelets": "8", "systolic_bp": "80", "ph": "7"} {
			c.shows("V1", code, value)
		}
	},
	"unreadable-values.csv": func(c *trial) {
		c.pages("W1", alerts.CriticalLab, ">10")
		c.pages("W1", alerts.Repeat)
		stay := c.shows("V1", "systolic_bp", "")
		if !strings.HasPrefix(stay.Unusable["systolic_bp"].Value.String(), "0") || !strings.HasPrefix(stay.Latest["glucose"].Value.Comparator(), "<") {
			c.Errorf("the chart has %+v, and as unusable %+v", stay.Latest, stay.Unusable)
		}
	},
	"fio2-without-flow.csv": func(c *trial) {
		if score := c.beds("W1")[0].NEWS2.Total; score != 6 {
			c.Errorf("NEWS2 is %d", score)
		}
	},
}

func TestTroublesOfRealFeeds(t *testing.T) {
	folder := testenv.Shared(t, "cases")
	for name, check := range troubles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTrial(t)
			for _, message := range messagesOf(string(must(os.ReadFile(filepath.Join(folder, name)))), time.Now().UTC()) {
				c.send(message)
			}
			check(c)
		})
	}
}

// messagesOf fills in a case's times, and parts it before each HL7 message and at each empty line.
func messagesOf(text string, now time.Time) []string {
	layouts := map[string]string{"": "20060102150405-0700", "i": time.RFC3339, "day": "20060102"}
	moment := regexp.MustCompile(`\{(day|i|)(-\d+)?\}`)
	text = moment.ReplaceAllStringFunc(text, func(match string) string {
		parts := moment.FindStringSubmatch(match)
		minutes, _ := strconv.Atoi(parts[2])
		return now.Add(time.Duration(minutes) * time.Minute).Format(layouts[parts[1]])
	})
	return strings.Split(strings.ReplaceAll(text, "\nMSH", "\n\nMSH"), "\n\n")
}

// A trial is a service on the wall clock, and what its webhook has heard.
type trial struct {
	*testing.T
	service *Service

	mu    sync.Mutex
	heard []alerts.Notice
}

func newTrial(t *testing.T) *trial {
	c := &trial{T: t}
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n alerts.Notice
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			return // the service was closed while it sent this
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.heard = append(c.heard, n)
	}))
	t.Cleanup(hook.Close)
	cfg := config.Default()
	cfg.Zone, cfg.Feeds.Zone = time.UTC, "UTC"
	c.service = running(t, must(Open(t.Context(), local(t, Options{Config: cfg, Webhook: hook.URL}))))
	return c
}

func (c *trial) send(message string) {
	request := must(http.NewRequestWithContext(c.Context(), http.MethodPost, c.service.URL+"/api/v1/events?wait=true", strings.NewReader(message)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	receipt := must(io.ReadAll(response.Body))
	c.Logf("%s", receipt)
	if response.StatusCode != http.StatusOK {
		c.Fatal(response.Status)
	}
}

// beds insists on one open stay for each of the wards, which are given in order.
func (c *trial) beds(wards ...string) []monitor.Summary {
	c.Helper()
	census := must(c.service.Stream.Queries.Census(c.Context(), ""))
	if !slices.EqualFunc(census, wards, func(bed monitor.Summary, ward string) bool { return bed.Ward == ward }) {
		c.Fatalf("want patients on %v, got %+v", wards, census)
	}
	return census
}

// pages waits for the webhook to page a ward with a summary that holds some values.
func (c *trial) pages(ward string, rule alerts.Rule, values ...string) (page alerts.Notice) {
	c.Helper()
	eventually(c.T, fmt.Sprintf("a %s page to %s with %v", rule, ward, values), func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, page = range c.heard {
			if page.Page && page.Ward == ward && page.Rule == rule && !slices.ContainsFunc(values, func(v string) bool { return !strings.Contains(page.Summary, v) }) {
				return true
			}
		}
		return false
	})
	return page
}

// shows insists on a stay's current value of a variable, or with "" that it has none.
func (c *trial) shows(stay, code, value string) (summary monitor.Summary) {
	c.Helper()
	call(c.T, c.service, http.MethodGet, "/api/v1/stays/"+stay, "", &summary)
	if got := summary.Latest[code].Value.String(); got != value {
		c.Errorf("%s of stay %s is %q, want %q", code, stay, got, value)
	}
	return summary
}

func (c *trial) raisesNo(rule alerts.Rule) {
	c.Helper()
	for _, a := range must(c.service.Stream.Queries.Alerts(c.Context())) {
		if a.Rule == rule {
			c.Errorf("a false alert: %s", a.Summary)
		}
	}
}
