package stream

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/monitor"
)

// Grant is what a client of the embedded server may do.
type Grant struct {
	// All is an administrator's: any subject, and JetStream itself.
	All       bool
	Publish   []string
	Subscribe []string
}

// Authorize returns a token's grant. Any error but monitor.ErrBusy means that the token is wrong or revoked.
type Authorize func(ctx context.Context, token string) (Grant, error)

// Server is a NATS server inside this process, which syncs every write.
type Server struct {
	server *server.Server
	secret string          // this process's own token
	ctx    context.Context // ends on Close
	stop   context.CancelFunc

	admitting chan struct{} // closed once authorize is set
	authorize Authorize
	mu        sync.Mutex
	tokens    map[uint64]string // by connection
}

// StartServer starts a server that keeps its data in a folder. Port 0 takes a free
// one, and secure may be nil. Other processes are kept waiting until Admit.
func StartServer(dir, address string, secure *tls.Config) (*Server, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, fmt.Errorf("address %s: the port is not a number", address)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s := &Server{secret: rand.Text(), tokens: map[uint64]string{}, admitting: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.server, err = server.NewServer(&server.Options{
		Host: host, Port: port, TLSConfig: secure, NoSigs: true,
		JetStream: true, StoreDir: dir, JetStreamMaxStore: math.MaxInt64 / 2, // the disk is the limit
		SyncAlways: true, DisableJetStreamBanner: true,
		CustomClientAuthentication: gate{s}, MaxPending: 256 << 20,
	})
	if err != nil {
		return nil, err
	}
	log := serverLog{fatal: make(chan error, 1)}
	s.server.SetLogger(log, false, false)
	s.server.Start()
	for !s.server.ReadyForConnections(50 * time.Millisecond) {
		if len(log.fatal) > 0 {
			s.Close()
			return nil, <-log.fatal
		}
	}
	return s, nil
}

// URL is where clients connect.
func (s *Server) URL() string { return s.server.ClientURL() }

// PrivateURL is URL with a token that has every right, until the server stops.
func (s *Server) PrivateURL() string { return strings.Replace(s.URL(), "://", "://"+s.secret+"@", 1) }

// Connect returns a connection with every right.
func (s *Server) Connect() (*nats.Conn, error) {
	return connect("", nats.InProcessServer(s.server), nats.Token(s.secret))
}

// isEmbedded reports whether a connection is to a server in this process.
func isEmbedded(conn *nats.Conn) bool { return conn.Opts.InProcessServer != nil }

// Connect reaches outside servers, which may be starting too. The URL may list several, and carry credentials.
func Connect(ctx context.Context, url string, options ...nats.Option) (conn *nats.Conn, err error) {
	down := func(err error) bool {
		_, network := errors.AsType[net.Error](err)
		return network || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF)
	}
	err = retry.Policy{First: retryPause, Limit: 2 * patience, If: down}.Do(ctx, func() (err error) {
		conn, err = connect(url, options...)
		return err
	})
	return conn, err
}

// connect returns a connection that never gives up on its servers.
func connect(url string, options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect(url, append([]nats.Option{
		nats.Name("wardcast"), nats.CustomInboxPrefix("_WARDCAST"),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.PingInterval(2 * time.Second),
		nats.IgnoreAuthErrorAbort(), // a server that refuses the login may be mended
		nats.ReconnectBufSize(-1),   // messages buffered while disconnected would be stale when sent
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("NATS", "error", err) }),
	}, options...)...)
}

// Admit lets in the clients whose tokens are good, and disconnects within seconds any whose token is revoked.
func (s *Server) Admit(authorize Authorize) {
	s.authorize = authorize
	close(s.admitting)
	go func() {
		for sleep(s.ctx, 5*time.Second) {
			s.mu.Lock()
			tokens := maps.Clone(s.tokens)
			s.mu.Unlock()
			for id, token := range tokens {
				if _, err := authorize(s.ctx, token); err != nil && !errors.Is(err, monitor.ErrBusy) || s.server.GetClient(id) == nil {
					_ = s.server.DisconnectClientByID(id) // it may have gone already
					s.mu.Lock()
					delete(s.tokens, id)
					s.mu.Unlock()
				}
			}
		}
	}()
}

// Broken reports a failed write, after which a stream takes nothing more until the server is started again.
func (s *Server) Broken() error {
	if health := s.server.Healthz(&server.HealthzOptions{}); strings.Contains(health.Error, "write error") {
		return errors.New(health.Error)
	}
	return nil
}

// Close stops the server.
func (s *Server) Close() {
	s.stop()
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

type gate struct{ *Server }

// Check is how the server asks about each client.
func (g gate) Check(client server.ClientAuthentication) bool {
	token := client.GetOpts().Token
	if subtle.ConstantTimeCompare([]byte(token), []byte(g.secret)) == 1 {
		return true
	}
	// A client that is refused twice stops reconnecting, so one that cannot be judged yet is left to time out.
	select {
	case <-g.admitting:
	case <-g.ctx.Done():
		return false
	}
	var grant Grant
	err := retry.Policy{First: retryPause, If: retry.On(monitor.ErrBusy)}.Do(g.ctx, func() (err error) {
		grant, err = g.authorize(g.ctx, token)
		return err
	})
	if err != nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !grant.All {
		account, err := g.account(token, grant)
		if err != nil {
			slog.Error("NATS", "error", err)
			return false
		}
		client.RegisterUser(&server.User{Account: account, Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: append([]string{nats.InboxPrefix + ">"}, grant.Publish...)},
			Subscribe: &server.SubjectPermission{Allow: append([]string{nats.InboxPrefix + ">"}, grant.Subscribe...)},
		}})
	}
	g.tokens[client.GetID()] = token
	return true
}

// account gives a token a subject space of its own, into which only its grant is
// brought. Permissions alone would let it listen to the replies meant for others.
func (g gate) account(token string, grant Grant) (*server.Account, error) {
	account, made := g.server.LookupOrRegisterAccount(hashToken(token))
	if !made {
		return account, nil
	}
	hub := g.server.GlobalAccount()
	var errs []error
	for _, subject := range grant.Publish {
		errs = append(errs, hub.AddServiceExport(subject, nil), account.AddServiceImport(hub, subject, subject))
	}
	for _, subject := range grant.Subscribe {
		errs = append(errs, hub.AddStreamExport(subject, nil), account.AddStreamImport(hub, subject, ""))
	}
	return account, errors.Join(errs...)
}

// serverLog passes on the server's warnings and errors.
type serverLog struct{ fatal chan error }

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}

func (serverLog) Warnf(format string, v ...any) { slog.Warn("NATS: " + fmt.Sprintf(format, v...)) }

func (serverLog) Errorf(format string, v ...any) { slog.Error("NATS: " + fmt.Sprintf(format, v...)) }

func (l serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}
