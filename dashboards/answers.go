package dashboards

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

const answerRoute = "POST " + deliver.AnswerPath + "{channel}"

// takeAnswers serves PagerDuty's webhook and ntfy's buttons.
func takeAnswers(pagers *gateway.Pagers) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*") // for ntfy's web app; no cookie counts here
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(30 * time.Second))
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, deliver.MaxReply))
		if err != nil {
			access.Refuse(w, http.StatusBadRequest, fmt.Sprintf("the body is cut short, or over %d KiB", deliver.MaxReply>>10))
			return
		}
		outcome, err := pagers.Answer(r.Context(), deliver.Reply{Channel: r.PathValue("channel"), Query: r.URL.Query(), Header: r.Header, Body: body})
		if err != nil {
			access.Refuse(w, gateway.Status(err), err.Error())
			return
		}
		fmt.Fprintln(w, outcome)
	}
}
