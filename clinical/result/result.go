// Package result describes what the service writes into the hospital's record, in no format.
package result

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Kind says what a result is.
type Kind string

// The kinds.
const (
	Observations Kind = "observations" // a set that a person charted here
	Score        Kind = "scores"
	Forecast     Kind = "forecasts"
	Alert        Kind = "alerts"
)

// Kinds lists every kind.
var Kinds = []Kind{Observations, Score, Forecast, Alert}

// A Status says how a version stands to the earlier ones.
type Status string

// The statuses.
const (
	Final       Status = "final"
	Preliminary Status = "preliminary" // a score that lacks a parameter, or a forecast of a model in shadow
	Corrected   Status = "corrected"
	Withdrawn   Status = "withdrawn"
)

// Revises reports whether the status replaces an earlier version.
func (s Status) Revises() bool { return s == Corrected || s == Withdrawn }

// A Result is one version of one entry in the record. It is whole, so it stands for all earlier versions.
type Result struct {
	ID      string `json:"id"`      // the same in every version
	Version int    `json:"version"` // rises, though not always by one
	Kind    Kind   `json:"kind"`
	Status  Status `json:"status"`
	// History marks the result of a replay, or of readings that were a day old when they came.
	History bool `json:"history,omitzero"`

	Patient string `json:"patient"`
	Visit   string `json:"visit,omitempty"` // the stay's number, if the hospital gave it one
	Ward    string `json:"ward,omitempty"`
	Bed     string `json:"bed,omitempty"`

	Time   time.Time `json:"time"`   // the moment that it is about
	Issued time.Time `json:"issued"` // when this version came about

	// Code and Label name the score or the alert's rule. Note explains the result in words.
	Code  string `json:"code,omitempty"`
	Label string `json:"label,omitempty"`
	Note  string `json:"note,omitempty"`

	// One of these is set, as Kind says. A score's Total is a lower bound while a parameter is missing.
	Readings []Reading      `json:"readings,omitempty"`
	Total    clinical.Value `json:"total,omitzero"`
	Forecast *Assessment    `json:"forecast,omitempty"`
	Alert    *Flag          `json:"alert,omitempty"`
}

// A Reading is one value of a set of observations, in the catalogue's name and unit.
type Reading struct {
	ID     string         `json:"id"`
	Status Status         `json:"status"`
	Code   string         `json:"code"`
	Value  clinical.Value `json:"value,omitzero"`
	Unit   string         `json:"unit,omitempty"`
	Time   time.Time      `json:"time"`
	By     string         `json:"by"`
}

// A Flag is where an alert stands.
type Flag struct {
	Priority string    `json:"priority"`
	State    string    `json:"state"`
	Ended    time.Time `json:"ended,omitzero"`
}

// Key has 20 characters. It is the same whenever this version is sent, and differs for any other.
func (r *Result) Key() string {
	data, _ := json.Marshal(r) // it always encodes
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

// Wanted says which results some recipient takes. The zero value wants none.
type Wanted struct {
	Kinds   []Kind `json:"kinds,omitempty"`
	History bool   `json:"history,omitzero"`
}
