package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/clinical"
)

// claims are the register's messages in the state stream, one for each stay id. They hold only hashes, and never expire.
type claims struct {
	broker *broker
	// incomplete is set if the log was upgraded, restored or repaired. A stay that no worker
	// held at the time may then have no claim, and its checkpoint's key serves.
	incomplete bool
}

func newClaims(b *broker) claims {
	metadata := b.log.CachedInfo().Config.Metadata
	return claims{b, metadata["format"] != formatVersion || metadata["upgraded_from"] != "" || metadata["restore"]+metadata["repair"] != ""}
}

// nobody owns a number whose patient was erased, while another patient has a stay under it.
const nobody = "-"

// claimKeys begins the subjects of a number and of its qualified ids.
func claimKeys(stay string) string {
	return statePrefix + "claim." + hashToken(clinical.StayNumber(stay))[:24] + "."
}

func claimKey(stay string) string {
	if stay == clinical.StayNumber(stay) {
		return claimKeys(stay) + "0"
	}
	return claimKeys(stay) + hashToken(stay)[:16]
}

// token is what a claim holds. It differs between one patient's stays.
func (u use) token() string { return hashToken(u.stay + "\x00" + u.patient) }

// settle gives each free id to the first use that wants it. It returns the token
// of each asked id's owner, or "" if it is still free. The wanted are among the asked.
func (c claims) settle(ctx context.Context, asked, wanted []use) (owners map[string]string, err error) {
	if owners, err = c.readAll(ctx, asked); err != nil {
		return nil, err
	}
	var fresh []use
	for _, u := range wanted {
		if owners[u.stay] == "" {
			owners[u.stay], fresh = u.token(), append(fresh, u)
		}
	}
	for part := range slices.Chunk(fresh, maxBatch) {
		if len(part) >= atomicWorthwhile {
			// One id that another process has claimed meanwhile fails the whole batch; then each goes alone.
			if _, err := c.broker.publishAtomically(ctx, claimMessages(part...)); err == nil {
				continue
			}
		}
		for _, u := range part {
			if owners[u.stay], err = c.claim(ctx, u); err != nil {
				return nil, err
			}
		}
	}
	return owners, nil
}

// claimMessages are refused for ids that have a claim.
func claimMessages(uses ...use) []*nats.Msg {
	msgs := make([]*nats.Msg, len(uses))
	for i, u := range uses {
		msgs[i] = message(claimKey(u.stay), []byte(u.token()))
		msgs[i].Header.Set(jetstream.ExpectedLastSubjSeqHeader, "0")
	}
	return msgs
}

// claim returns the token of whoever has the id afterwards.
func (c claims) claim(ctx context.Context, u use) (owner string, err error) {
	_, refused := c.broker.publish(ctx, claimMessages(u)[0])
	if refused == nil {
		return u.token(), nil
	}
	owner, err = c.read(ctx, u.stay)
	if owner == "" {
		return "", errors.Join(refused, err)
	}
	return owner, nil
}

func (c claims) readAll(ctx context.Context, uses []use) (map[string]string, error) {
	var stays []string
	owners := map[string]string{}
	for _, u := range uses {
		if _, listed := owners[u.stay]; !listed {
			owners[u.stay], stays = "", append(stays, u.stay)
		}
	}
	found := make([]string, len(stays))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, stay := range stays {
		group.Go(func() (err error) {
			found[i], err = c.read(ctx, stay)
			return err
		})
	}
	err := group.Wait()
	for i, stay := range stays {
		owners[stay] = found[i]
	}
	return owners, err
}

// read returns the token of an id's owner, or "" if it is free.
func (c claims) read(ctx context.Context, stay string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	claim, err := lastOn(ctx, c.broker.state, claimKey(stay))
	if err != nil {
		return "", err
	}
	if claim.Sequence != 0 || !c.incomplete {
		return string(claim.Data), nil
	}
	patient, err := c.broker.readState(ctx, stayKey(stay))
	if patient == nil {
		return "", err
	}
	return use{stay, string(patient)}.token(), nil
}

// release removes a claim, if the use holds it. A number that has been qualified
// for another patient stays taken, so that the id of their stay does not change.
func (c claims) release(ctx context.Context, u use) error {
	if owner, err := c.read(ctx, u.stay); err != nil || owner != u.token() {
		return err
	}
	key := claimKey(u.stay)
	last, err := lastOn(ctx, c.broker.state, claimKeys(u.stay)+"*") // a number is claimed before its qualified ids
	if err != nil {
		return err
	}
	if u.stay == clinical.StayNumber(u.stay) && last.Subject != key {
		_, err = c.broker.publish(ctx, message(key, []byte(nobody)))
		return err
	}
	return c.broker.state.Purge(ctx, jetstream.WithPurgeSubject(key))
}
