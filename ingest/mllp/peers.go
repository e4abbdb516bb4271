package mllp

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// peer is an open connection.
type peer struct {
	conn net.Conn
	host netip.Addr
	busy bool // a message of its is being stored
}

func newPeer(conn net.Conn) *peer {
	from, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	return &peer{conn: conn, host: from.Addr().Unmap().WithZone("")}
}

// peers keeps the number of open connections within a limit.
type peers struct {
	limit int
	mu    sync.Mutex
	open  []*peer // the one that has gone longest without a message is first
}

// admit adds a connection, and returns the one that must be closed to keep within the limit, or nil.
// That is the longest idle of the host with the most connections, so a sender that leaks them loses
// its own. It is the newcomer only if all the others are busy.
func (ps *peers) admit(newcomer *peer) (surplus *peer) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.open = append(ps.open, newcomer)
	if len(ps.open) <= ps.limit {
		return nil
	}
	held := map[netip.Addr]int{}
	for _, p := range ps.open {
		held[p.host]++
	}
	surplus = newcomer
	for _, p := range ps.open {
		if !p.busy && p != newcomer && (surplus == newcomer || held[p.host] > held[surplus.host]) {
			surplus = p
		}
	}
	ps.open = slices.DeleteFunc(ps.open, func(p *peer) bool { return p == surplus })
	return surplus
}

// setBusy notes that a connection's message is being stored, or has been.
func (ps *peers) setBusy(p *peer, busy bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.busy = busy
	if i := slices.Index(ps.open, p); i >= 0 {
		ps.open = append(slices.Delete(ps.open, i, i+1), p)
	}
}

func (ps *peers) remove(gone *peer) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.open = slices.DeleteFunc(ps.open, func(p *peer) bool { return p == gone })
}
