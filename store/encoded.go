package store

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/forecast"
)

// AddEncodedForecast adds one that is JSON already, which is then stored as it is.
func (b *Batch) AddEncodedForecast(data []byte) error {
	type columns forecast.Forecast // without its methods, which would read the drugs too
	var f columns
	err := json.Unmarshal(data, &f)
	if err == nil {
		b.encodedForecasts = append(b.encodedForecasts, forecastRow{(*forecast.Forecast)(&f), string(bytes.TrimSpace(data))})
	}
	return err
}

// AddEncodedNotice does the same for a notice.
func (b *Batch) AddEncodedNotice(data []byte) error {
	n, err := noticeColumns(data)
	if err == nil {
		b.encodedNotices = append(b.encodedNotices, noticeRow{n, string(bytes.TrimSpace(data))})
	}
	return err
}

// noticeColumns decodes a notice without its longest members, which no column holds.
func noticeColumns(data []byte) (*alerts.Notice, error) {
	var n struct {
		alerts.Notice
		Inputs skipped `json:"inputs"`
		Paged  skipped `json:"paged"`
	}
	err := json.Unmarshal(data, &n, anyText)
	return &n.Notice, err
}

type skipped struct{}

func (*skipped) UnmarshalJSONFrom(decoder *jsontext.Decoder) error { return decoder.SkipValue() }

// latestRevisions returns each alert's highest revision, or the later of two.
func latestRevisions(all []noticeRow) (latest []noticeRow) {
	places := map[string]int{}
	for _, n := range all {
		if i, seen := places[n.v.ID]; !seen {
			places[n.v.ID], latest = len(latest), append(latest, n)
		} else if n.v.Revision >= latest[i].v.Revision {
			latest[i] = n
		}
	}
	return latest
}
