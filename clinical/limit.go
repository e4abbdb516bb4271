package clinical

import (
	"encoding/json"
	"time"
)

// An OwnLimit is a doctor's order that one variable is to stay within a range, for one patient and until a set time.
type OwnLimit struct {
	Code   string    `json:"code"`
	Low    float64   `json:"low"`
	High   float64   `json:"high"`
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
	Doctor string    `json:"doctor"`
}

// Event returns the order as an event. It replaces the variable's earlier orders.
func (l OwnLimit) Event() Event {
	text, _ := json.Marshal(l) // fails only for a number or year that Catalogue.Check refuses
	return Event{Time: l.From, Kind: Limit, Code: l.Code, Value: Word(string(text))}
}

// InForce reports whether the order has begun by t, and not ended.
func (l OwnLimit) InForce(t time.Time) bool { return !t.Before(l.From) && t.Before(l.Until) }

// Holds reports whether a value, as it is scored, lies within the range. A bound counts as its number.
func (l OwnLimit) Holds(v Value) bool {
	x, numeric := AsScored(l.Code, v).Float()
	return numeric && compareRoughly(x, l.Low) >= 0 && compareRoughly(x, l.High) <= 0
}

// OwnLimit returns a variable's latest order up to t, which may have ended. It is zero if there is none.
func (c *Chart) OwnLimit(code string, t time.Time) OwnLimit {
	order, found := c.limits.find(code).Latest(t)
	if !found {
		return OwnLimit{}
	}
	var limit OwnLimit
	_ = json.Unmarshal([]byte(order.Value.Word()), &limit) // written by OwnLimit.Event
	return limit
}

// OwnLimits returns the orders in force at t, in the order of their codes.
func (c *Chart) OwnLimits(t time.Time) (limits []OwnLimit) {
	for code := range c.limits.all {
		if limit := c.OwnLimit(code, t); limit.InForce(t) {
			limits = append(limits, limit)
		}
	}
	return limits
}
