package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/fhir"
)

// FHIR gets each result as R4 resources, which are put under ids of ours.
type FHIR struct {
	URL   string `json:"url"` // the server's base
	Token string `json:"token"`
	// TokenFile is read at each attempt, so that another program can renew the token.
	TokenFile string `json:"token_file"`
	Trust     `json:",inline"`
}

type fhirSink struct {
	*FHIR
	client *http.Client
	naming result.Naming
}

func (f *FHIR) open(naming result.Naming) (Sink, error) {
	if f.Token != "" && f.TokenFile != "" {
		return nil, errors.New("give token or token_file, not both")
	}
	_, tokenErr := f.token()
	secure, err := f.load()
	transport := newTransport()
	transport.TLSClientConfig = secure
	own := &http.Client{CheckRedirect: client.CheckRedirect, Transport: transport}
	return fhirSink{f, own, naming}, errors.Join(checkURL(f.URL), tokenErr, err)
}

func (f *FHIR) token() (string, error) {
	if f.TokenFile == "" {
		return f.Token, nil
	}
	token, err := os.ReadFile(f.TokenFile)
	return string(bytes.TrimSpace(token)), err
}

// Send puts each resource, though another is refused. It does not write over a reading that has not
// changed here, since someone may have corrected that on the server.
func (s fhirSink) Send(ctx context.Context, m Message) (failure error) {
	about := fhir.SubjectOf(m.Result, s.naming)
	if err := s.resolve(ctx, &about.Patient, url.Values{}); err != nil {
		return err
	}
	if about.Patient.Reference != "" {
		if err := s.resolve(ctx, &about.Encounter, url.Values{"patient": {about.Patient.Reference}}); err != nil {
			return err
		}
	}
	for _, resource := range fhir.Resources(m.Result, s.naming, about) {
		if resource.Unchanged {
			if _, err := s.ask(ctx, http.MethodGet, resource.Path, nil); err == nil {
				continue
			}
		}
		_, err := s.ask(ctx, http.MethodPut, resource.Path, resource.JSON)
		if permanent(err) {
			failure = err
		} else if err != nil {
			return err
		}
	}
	return failure
}

// resolve adds the server's own id to a reference by identifier, if a search finds just one resource that has it.
func (s fhirSink) resolve(ctx context.Context, target *fhir.Target, query url.Values) error {
	id := target.Identifier
	if id.Value == "" || id.System == "" && len(query) == 0 { // a bare number may be another patient's in another system
		return nil
	}
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, ",", `\,`, "$", `\$`).Replace
	query.Set("identifier", strings.TrimPrefix(escape(id.System)+"|"+escape(id.Value), "|"))
	answer, err := s.ask(ctx, http.MethodGet, target.Type+"?"+query.Encode(), nil)
	if err != nil && !refused(err) {
		return err
	}
	type identifier struct{ System, Value string }
	var found struct {
		Entry []struct {
			Resource struct {
				ResourceType, ID string
				Identifier       []identifier
			}
		}
	}
	_ = json.Unmarshal(answer, &found) // a server that cannot search finds nothing
	var matches []string
	for _, e := range found.Entry {
		has := slices.ContainsFunc(e.Resource.Identifier, func(i identifier) bool { return i.Value == id.Value && (id.System == "" || i.System == id.System) })
		if has && e.Resource.ResourceType == target.Type {
			matches = append(matches, target.Type+"/"+e.Resource.ID)
		}
	}
	if len(matches) == 1 {
		target.Reference = matches[0]
	}
	return nil
}

// ask makes one request. Only 400 and 422 are for good: the other refusals may come of the server's settings.
func (s fhirSink) ask(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	const mediaType = "application/fhir+json"
	header := http.Header{"Content-Type": {mediaType}, "Accept": {mediaType}}
	token, err := s.token()
	if err != nil {
		return nil, &Error{Cause: err.Error()}
	} else if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	reply, err := request(ctx, s.client, method, strings.TrimRight(s.URL, "/")+"/"+path, header, body)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	if err != nil {
		return nil, &Error{Cause: "the answer was cut short"}
	}
	code := reply.StatusCode
	if code/100 == 2 {
		return answer, nil
	}
	failure := answered(reply)
	failure.Permanent = code == http.StatusBadRequest || code == http.StatusUnprocessableEntity
	failure.Refused = !slices.Contains(unavailable, code)
	return nil, failure
}

// unavailable are the answers that say nothing of the request's content.
var unavailable = []int{
	http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}
