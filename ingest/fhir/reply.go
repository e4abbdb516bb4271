package fhir

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

const noDelete = "a DELETE does not name its patient: send the resource with the status entered-in-error"

// An Issue is one of an OperationOutcome's.
type Issue struct {
	Severity    string   `json:"severity"`
	Code        string   `json:"code"`
	Diagnostics string   `json:"diagnostics"`
	Expression  []string `json:"expression,omitempty"`
}

func isError(issue Issue) bool { return issue.Severity == "error" }

func outcome(issues ...Issue) object {
	if len(issues) == 0 {
		issues = []Issue{{Severity: "information", Code: "informational", Diagnostics: "accepted"}}
	}
	return object{"resourceType": "OperationOutcome", "issue": issues}
}

// Failure returns the OperationOutcome of a request that failed with an HTTP status.
func Failure(status int, reason string) []byte {
	code := "invalid"
	switch status {
	case http.StatusUnauthorized:
		code = "login"
	case http.StatusForbidden:
		code = "forbidden"
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		code = "not-supported"
	case http.StatusRequestEntityTooLarge:
		code = "too-long"
	case http.StatusServiceUnavailable:
		code = "transient"
	case http.StatusInternalServerError:
		code = "exception"
	}
	return marshal(outcome(Issue{Severity: "error", Code: code, Diagnostics: reason}))
}

// A Reply is the answer to a Posted. Location is that of a resource that was created.
type Reply struct {
	Status   int
	Location string
	Body     []byte
}

// Reply answers once the input is durable, given its rejections. What is unreadable is an error, and what
// was set aside a warning. A transaction with an error fails, but its other entries are kept, as they may call for a page.
func (p *Posted) Reply(rejections []clinical.Rejection) Reply {
	byEntry, general := p.issues(rejections)
	if p.bundle == "transaction" && slices.ContainsFunc(slices.Concat(byEntry...), isError) || p.bundle != "" && slices.ContainsFunc(general, isError) {
		kept := Issue{Severity: "information", Code: "informational", Diagnostics: "the entries that could be read were kept, and sending them again is harmless"}
		return Reply{Status: http.StatusBadRequest, Body: marshal(outcome(slices.Concat(general, slices.Concat(byEntry...), []Issue{kept})...))}
	}
	if p.bundle != "" {
		bundle := object{"resourceType": "Bundle", "type": p.bundle + "-response"}
		var entries []object
		for i, e := range p.entries {
			entries = append(entries, object{"response": e.response(slices.Concat(general, byEntry[i]))})
			bundle["entry"] = entries
		}
		return Reply{Status: http.StatusOK, Body: marshal(bundle)}
	}
	issues := slices.Concat(general, slices.Concat(byEntry...))
	reply := Reply{Status: postedEntry{method: http.MethodPut}.status(issues), Body: marshal(outcome(issues...))}
	if len(p.entries) == 1 {
		reply.Status = p.entries[0].status(issues)
	}
	if reply.Status == http.StatusCreated {
		reply.Location = p.entries[0].location
	} else if p.echo != nil && len(issues) == 0 {
		reply.Body = p.echo
	}
	return reply
}

// issues sorts rejections into those of each entry, and those of the whole.
func (p *Posted) issues(rejections []clinical.Rejection) (byEntry [][]Issue, general []Issue) {
	byEntry = make([][]Issue, len(p.entries))
	add := func(i int, issue Issue) {
		if p.bundle != "" {
			issue.Expression = []string{fmt.Sprintf("Bundle.entry[%d]", i)}
		}
		byEntry[i] = append(byEntry[i], issue)
	}
	for i, e := range p.entries {
		if e.method == http.MethodDelete {
			add(i, Issue{Severity: "error", Code: "not-supported", Diagnostics: noDelete})
		} else if !e.writes() || e.location == "" {
			add(i, Issue{Severity: "error", Code: "not-supported", Diagnostics: "an entry must POST or PUT a resource"})
		}
	}
	for _, r := range rejections {
		issue := Issue{Severity: "warning", Code: "value", Diagnostics: r.Reason}
		if r.Cause == clinical.Unreadable {
			issue.Severity, issue.Code = "error", "invalid"
		}
		switch i := r.Line - firstEntryLine; {
		case r.Code == http.MethodDelete && len(p.entries) > 0: // its entry has said so
		case p.bundle != "" && i >= 0 && i < len(byEntry):
			add(i, issue)
		default:
			general = append(general, issue)
		}
	}
	return byEntry, general
}

func (e postedEntry) writes() bool { return e.method == http.MethodPost || e.method == http.MethodPut }

func (e postedEntry) status(issues []Issue) int {
	switch {
	case !e.writes():
		return http.StatusMethodNotAllowed
	case slices.ContainsFunc(issues, isError):
		return http.StatusBadRequest
	case e.method == http.MethodPost:
		return http.StatusCreated
	}
	return http.StatusOK
}

func (e postedEntry) response(issues []Issue) object {
	status := e.status(issues)
	response := object{"status": fmt.Sprint(status, " ", http.StatusText(status))}
	if status < http.StatusBadRequest {
		response["location"] = e.location
	}
	if len(issues) > 0 {
		response["outcome"] = outcome(issues...)
	}
	return response
}

// Capabilities returns the CapabilityStatement that many clients fetch before they send.
func Capabilities() []byte {
	var resources []object
	for _, kind := range []string{
		"Condition", "DiagnosticReport", "Encounter", "Flag", "Location", "Medication", "MedicationAdministration", "MedicationRequest",
		"Observation", "Patient", "Procedure", "ServiceRequest", "Specimen",
	} {
		resources = append(resources, object{"type": kind, "interaction": []object{{"code": "create"}, {"code": "update"}}, "updateCreate": true})
	}
	return marshal(object{
		"resourceType": "CapabilityStatement", "status": "active", "date": "2027-01-02", "kind": "instance", "fhirVersion": "4.0.1", "format": []string{"json"},
		"implementation": object{"description": "wardcast takes resources, and serves none"},
		"rest":           []object{{"mode": "server", "resource": resources, "interaction": []object{{"code": "transaction"}, {"code": "batch"}}}},
	})
}
