package forecast

import (
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// RiskTrace is a stay with the risks that were forecast for it, in order of time.
type RiskTrace struct {
	Chart *clinical.Chart
	Times []time.Time
	Risks []Risk
}
