package pages

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/segment"
)

const checklistTemplate = "checklist"

// A setupStep is one line of the checklist.
type setupStep struct {
	Title string
	Done  bool
	Found string // what shows that it is done
	How   string // what to do if it is not
	Link  link   // where to do that, if there is such a page

	Unknown bool // the store is down, so Done cannot be told
	Next    bool // it is the first that is not done
}

// setupSteps leads from no feed to a test page that a person has acknowledged.
func setupSteps(f gateway.Facts) []setupStep {
	arrived, stored := f.Patients > 0 || f.Rejected > 0, f.Unknown == nil
	testLink := link{Text: "Test pages", Path: "/admin/paging"}
	if f.Test.ID != "" {
		testLink = link{Text: "The latest that was delivered", Path: "/admin/paging/" + segment.Escape(f.Test.ID)}
	}
	steps := []setupStep{{
		Title: "Start with a configuration file", Done: f.File != "", Found: f.File,
		How: "Save wardcast.yaml with a line such as “zone: Europe/London”, and start the service again with --config wardcast.yaml. Mappings and paging go in that file.",
	}, {
		Title: "Open a way in for a feed", Done: f.MLLP != "" || f.Tokens[access.Feed] > 0 || arrived, Found: waysIn(f),
		How:  "Make a token with the role feed for each system that posts FHIR or tables. For HL7 v2, start the service with --mllp.",
		Link: link{Text: "Make a feed's token", Path: "/admin/people?role=feed"},
	}, {
		Title: "Send a first admission", Done: arrived, Found: fmt.Sprintf("Patients in a bed: %d", f.Patients),
		How:  "Have the feed send an admission, such as an HL7 A01, or run wardcast send FILE. A hospital with no feed can admit by hand.",
		Link: link{Text: "Admit by hand", Path: "/admit"},
	}, {
		Title: "Mend what was set aside", Done: arrived && f.Rejected == 0, Found: "Nothing is set aside", Unknown: !stored,
		How:  fmt.Sprintf("Pieces of input set aside: %d. Map each unknown code in the configuration, reload that, and replay them.", f.Rejected),
		Link: link{Text: "Feeds", Path: "/feeds"},
	}, {
		Title: "Get a complete NEWS2 score", Done: f.Scored > 0, Found: fmt.Sprintf("Patients with all seven parameters: %d of %d", f.Scored, f.Patients),
		How:  "Send or chart one patient's respiratory rate, SpO₂, air or oxygen, systolic pressure, pulse, consciousness and temperature.",
		Link: link{Text: "Board", Path: "/board"},
	}, {
		Title: "Let clinicians sign in", Done: f.OIDC || f.Tokens[access.Clinician] > 0, Found: waysToSignIn(f),
		How:  "Make a token for each clinician, with their wards, or set access.oidc in the configuration and restart.",
		Link: link{Text: "Make a clinician's token", Path: "/admin/people?role=clinician"},
	}, {
		Title: "Add a channel to page on", Done: f.Channels, Found: "The service has a channel",
		How:  "Add channels and routes to the configuration, and reload it. Until then, alerts show only on these pages.",
		Link: link{Text: "Configuration", Path: "/admin/configuration"},
	}, {
		Title: "Deliver a test page", Done: f.Test.ID != "", Found: "Delivered on a channel that is still in use", Unknown: !stored,
		How: "Send one to a ward, and see what each recipient answers.", Link: testLink,
	}, {
		Title: "Have a person acknowledge it", Done: f.Test.TakenBy != "", Found: "Acknowledged by " + f.Test.TakenBy, Unknown: !stored,
		How: "Whoever carries the pager opens the page's link and acknowledges, within ten minutes. Only that shows that it rang.", Link: testLink,
	}}
	for i := range steps {
		steps[i].Done = steps[i].Done && !steps[i].Unknown
	}
	if i := slices.IndexFunc(steps, func(s setupStep) bool { return !s.Done && !s.Unknown }); i >= 0 {
		steps[i].Next = true
	}
	return steps
}

func waysIn(f gateway.Facts) string {
	ways := []string{fmt.Sprintf("Feeds' tokens: %d", f.Tokens[access.Feed])}
	if f.MLLP != "" {
		ways = append(ways, "MLLP at "+f.MLLP)
	}
	return strings.Join(ways, " · ")
}

func waysToSignIn(f gateway.Facts) string {
	if f.OIDC {
		return "Through the hospital's OpenID provider"
	}
	return fmt.Sprintf("Clinicians' tokens: %d", f.Tokens[access.Clinician])
}

type checklistPage struct {
	Steps   []setupStep
	Done    int
	Unknown error
}

func (s *Site) checklist(r *http.Request) (view, error) {
	facts, err := s.gateway.Setup.Facts(r.Context())
	p := checklistPage{Steps: setupSteps(facts), Unknown: facts.Unknown}
	for _, step := range p.Steps {
		if step.Done {
			p.Done++
		}
	}
	v := adminView("/admin", checklistTemplate, p)
	v.live = true
	return v, err
}

// emptyService is what every page says while no patient is in a bed.
type emptyService struct {
	Next     string // for an administrator, the checklist's next step
	MayAdmit bool
}

// emptyService returns nil if there are patients, or if that cannot be told at once.
func (s *Site) emptyService(ctx context.Context) *emptyService {
	who := access.From(ctx)
	if !who.Can(access.ViewTotals) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	if empty, _ := s.gateway.Setup.Empty(ctx); !empty {
		return nil
	}
	notice := &emptyService{MayAdmit: who.Can(access.TendPatients)}
	if !who.Can(access.Administer) {
		return notice
	}
	notice.Next = "See what is left to set up"
	facts, err := s.gateway.Setup.Facts(ctx)
	for _, step := range setupSteps(facts) {
		if step.Next && err == nil {
			notice.Next = step.Title
		}
	}
	return notice
}
