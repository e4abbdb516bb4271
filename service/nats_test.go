package service

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/stream"
)

func awaitReadiness(t *testing.T, s *Service, want int) {
	t.Helper()
	eventually(t, fmt.Sprint("/readyz gives ", want), func() bool { status, _ := visit(t, s, "/readyz"); return status == want })
}

func TestPagingReturnsAfterRefusedLogins(t *testing.T) {
	testenv.Slow(t)
	web, dir, port := delivertest.NewWeb(t), t.TempDir(), freeAddress().Port
	start := func(password string) *server.Server {
		return natsServer(t, &server.Options{Port: port, StoreDir: dir, Username: "w", Password: password})
	}
	node, cfg := start("right"), config.Default()
	cfg.HeartbeatURL = web.URL + "/beat"
	s, _ := stoppable(t, local(t, Options{NATS: fmt.Sprint("nats://w:right@127.0.0.1:", port), Webhook: web.URL + "/hook", Config: cfg}))
	eventually(t, "a heartbeat", func() bool { return len(web.Taken("/beat")) > 0 })
	awaitText(t, s, "/metrics", "\nwardcast_ready 1")

	node.Shutdown()
	node.WaitForShutdown()
	node = start("changed")
	awaitReadiness(t, s, http.StatusServiceUnavailable)
	eventually(t, "several refusals", func() bool { return must(node.Varz(nil)).TotalConnections > 4 })
	awaitText(t, s, "/metrics", "\nwardcast_ready 0")

	node.Shutdown()
	node.WaitForShutdown()
	start("right")
	awaitReadiness(t, s, http.StatusOK)
	report(t, s, "p", "potassium", 7.5)
	eventually(t, "a page", func() bool { return len(web.Taken("/hook")) > 0 })
}

func TestALoneLeafNodeServes(t *testing.T) {
	at := freeAddress()
	natsServer(t, &server.Options{ServerName: "hub", JetStreamDomain: "hub", LeafNode: server.LeafNodeOpts{Host: "127.0.0.1", Port: at.Port}})
	remotes := []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: at.String()}}}}
	leaf := natsServer(t, &server.Options{ServerName: "leaf", JetStreamDomain: "leaf", LeafNode: server.LeafNodeOpts{Remotes: remotes}})
	s, _ := stoppable(t, local(t, Options{NATS: leaf.ClientURL()}))
	awaitReadiness(t, s, http.StatusOK)
}

func TestTheDocumentedPermissionsSuffice(t *testing.T) {
	t.Setenv("NATS_PASSWORD", "service")
	t.Setenv("NATS_FEED_PASSWORD", "feed")
	options := must(server.ProcessConfigFile(testenv.Root() + "/deploy/nats/single.conf"))
	options.StoreDir, options.HTTPPort, options.HTTPHost = "", 0, ""
	options.Users = append(options.Users, &server.User{Username: "planner", Password: "planner"})
	address := natsServer(t, options).Addr().String()
	s, _ := stoppable(t, local(t, Options{NATS: "nats://wardcast:service@" + address, Webhook: delivertest.NewWeb(t).URL}))
	awaitReadiness(t, s, http.StatusOK)
	report(t, s, "p", "potassium", 7.5)

	conn := must(nats.Connect("nats://planner:planner@" + address))
	defer conn.Close()
	if reply, err := conn.Request(stream.OccupancySubject, nil, 30*time.Second); err != nil || !strings.Contains(string(reply.Data), `"points"`) {
		t.Errorf("occupancy: %v, %v", reply, err)
	}
}

// standIn serves each connection until the test ends, and returns its address.
func standIn(t *testing.T, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { serve(conn); conn.Close() }()
		}
	}()
	return listener.Addr().String()
}

func TestAnOldNATSServerIsRefusedByName(t *testing.T) {
	address := standIn(t, func(conn net.Conn) {
		fmt.Fprint(conn, `INFO {"version":"2.11.17","proto":1,"headers":true,"max_payload":1048576}`+"\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	})
	if _, err := Open(t.Context(), local(t, Options{NATS: address})); !strings.Contains(fmt.Sprint(err), "2.11.17, and checkpoints need 2.12") {
		t.Error(err)
	}
}

func TestOnlyARefusedLoginToClickHouseEndsTheStart(t *testing.T) {
	for code, starts := range map[uint32]bool{236: true, 999: true, 516: false} {
		address := standIn(t, func(conn net.Conn) {
			// An exception packet: its code, name, text and stack, and that no other follows.
			_, _ = conn.Write(append(binary.LittleEndian.AppendUint32([]byte{2}, code), "\x01E\x02no\x00\x00"...))
			_, _ = io.Copy(io.Discard, conn)
		})
		options := local(t, Options{ClickHouse: "clickhouse://" + address + "/w"})
		if starts {
			s, stop := stoppable(t, options)
			awaitReadiness(t, s, http.StatusOK)
			stop()
		} else if _, err := Open(t.Context(), options); !strings.Contains(fmt.Sprint(err), fmt.Sprint(code)) {
			t.Errorf("code %d: %v", code, err)
		}
	}
}
