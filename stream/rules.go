package stream

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/wardcast/wardcast/alerts"
)

// Each process brings rules from its own file, and the shared settings remember the order in which
// rules were first brought. A process with earlier rules than those in force has an old file,
// unless every running process has that file too: then the hospital has gone back to it.

// keptRules is how many sets of rules are remembered.
const keptRules = 100

func rulesID(rules alerts.Rules) string {
	data, _ := json.Marshal(rules) // they always encode
	return hashToken(string(data))
}

// offerRules puts rules in force unless later ones are. Running lists those of every process, if they are known.
func (s *sharedSettings) offerRules(rules alerts.Rules, running []string) {
	offered, held := rulesID(rules), rulesID(s.Settings.Rules)
	if !slices.Contains(s.Brought, held) { // as in format 1
		s.Brought = append(s.Brought, held)
	}
	agreed := len(running) > 0 && !slices.ContainsFunc(running, func(id string) bool { return id != offered })
	// A process that is alone may only be the first of a cluster to start, so it does not change the order.
	if !slices.Contains(s.Brought, offered) || agreed && len(running) > 1 {
		s.Brought = append(slices.DeleteFunc(s.Brought, func(id string) bool { return id == offered }), offered)
	}
	if agreed || slices.Index(s.Brought, offered) >= slices.Index(s.Brought, held) {
		s.Settings.Rules = rules
	}
	s.Brought = s.Brought[max(0, len(s.Brought)-keptRules):]
}

// agree waits for every partition, by when this process has heard the others, and then offers its rules again.
func (c *Config) agree(ctx context.Context, rules alerts.Rules) error {
	if err := c.settle(ctx); err != nil {
		return err
	}
	err := c.change(ctx, func(s *sharedSettings) error {
		s.offerRules(rules, c.asker.roster.rulesBrought())
		return nil
	})
	if err == nil && rulesID(c.Settings().Rules) != rulesID(rules) {
		slog.Warn("this process's alert settings are older than the cluster's, and are not used: " +
			"give it the newer file or, to go back, give every process this one and reload")
	}
	return err
}

// bring tells the other processes, from the next beat, which rules this one has.
func (r *roster) bring(rules alerts.Rules) { r.own.Store(new(rulesID(rules))) }

// UseRules puts in force the rules of a file that was reloaded. They count as the latest, even if the hospital has had them before.
func (c *Config) UseRules(ctx context.Context, rules alerts.Rules) error {
	err := c.change(ctx, func(s *sharedSettings) error {
		s.Brought = slices.DeleteFunc(s.Brought, func(id string) bool { return id == rulesID(rules) })
		s.offerRules(rules, nil)
		return nil
	})
	if err == nil {
		c.asker.roster.bring(rules)
	}
	return err
}
