package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// LedgerFile holds the ledger, in a data folder.
	LedgerFile = "ledger.json"
	// ServerFolder is for the embedded server, in a data folder.
	ServerFolder = "nats"

	ledgerInterval = time.Second
)

// streamNames lists every stream. Each comes before those that its messages lead to or rest on.
var streamNames = []string{sharedStream, inboxStream, stateStream, blockStream, outputStream, alertStream, logStream, objectStream}

// ledger is how far JetStream had come when a process last looked. It is kept outside
// JetStream, since a stream that has lost its end looks just like one that never had it.
type ledger struct {
	Log    map[string]string `json:"log"`    // its metadata
	Last   map[string]uint64 `json:"last"`   // by stream
	Routed uint64            `json:"routed"` // the inbox is done with up to here
	// Replay is set under the event clock, which a repair must know even if the settings are lost.
	Replay bool `json:"replay,omitempty"`
	// Damaged has, by stream, damage that was seen once and would not be seen again.
	Damaged map[string]string `json:"damaged,omitempty"`
	// Unfinished is set while a repair that loses something is under way.
	Unfinished bool   `json:"unfinished,omitempty"`
	Sum        string `json:"sum"` // of the rest
}

func newLedger(log map[string]string) ledger {
	return ledger{Log: log, Last: map[string]uint64{}, Damaged: map[string]string{}}
}

func (l ledger) sum() string {
	l.Sum = ""
	data, _ := json.Marshal(l)
	return hashToken(string(data))
}

// Folder is what a process's data folder knows about its JetStream.
type Folder struct {
	dir       string // empty for one that keeps nothing
	exclusive bool   // nobody else uses the JetStream
	full      map[string]int64

	mu     sync.Mutex
	ledger ledger
	saved  []byte
	broken chan struct{} // closed once a stream has gone back under a running process
}

// OpenFolder reads a data folder's ledger. With embedded set, it must come before StartServer,
// and has that server verify every stored message, which it would otherwise skip when first read.
func OpenFolder(dir string, embedded bool) (*Folder, error) {
	f := newFolder()
	f.dir, f.exclusive = dir, embedded
	data, err := os.ReadFile(filepath.Join(dir, LedgerFile))
	if err == nil && (json.Unmarshal(data, &f.ledger) != nil || f.ledger.Sum != f.ledger.sum()) {
		slog.Warn(LedgerFile + " is damaged, so the streams are checked only against each other")
		f.ledger = newLedger(nil)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if embedded {
		return f, f.dropIndexes()
	}
	return f, nil
}

func newFolder() *Folder {
	return &Folder{ledger: newLedger(nil), full: map[string]int64{}, broken: make(chan struct{})}
}

func (f *Folder) blocks(stream string) string {
	return filepath.Join(f.dir, ServerFolder, "jetstream", "$G", "streams", stream, "msgs")
}

// dropIndexes removes the indexes that the server would trust, and notes the size of each file that it no longer appends to.
func (f *Folder) dropIndexes() error {
	number := func(file fs.DirEntry) int {
		n, _ := strconv.Atoi(strings.TrimSuffix(file.Name(), ".blk"))
		return n
	}
	for _, stream := range streamNames {
		if err := os.Remove(filepath.Join(f.blocks(stream), "index.db")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		files, _ := os.ReadDir(f.blocks(stream)) // a stream that is absent is found later
		files = slices.DeleteFunc(files, func(file fs.DirEntry) bool { return number(file) == 0 })
		slices.SortFunc(files, func(a, b fs.DirEntry) int { return number(b) - number(a) })
		for _, file := range files[min(1, len(files)):] {
			info, err := file.Info()
			if err != nil {
				return err
			}
			f.full[filepath.Join(f.blocks(stream), file.Name())] = info.Size()
		}
	}
	return nil
}

// noteCuts finds the keyed streams in which the server, as it started, cut a file short at a damaged
// message. Only a cut in the last file, as after a power cut, shows in the stream's extent.
func (f *Folder) noteCuts(ctx context.Context, b *broker) error {
	for _, stream := range []string{stateStream, blockStream, sharedStream, objectStream} {
		shrunk := ""
		for path, size := range f.full {
			if filepath.Dir(path) != f.blocks(stream) {
				continue
			}
			if info, err := os.Stat(path); err != nil || info.Size() < size {
				shrunk = filepath.Base(path)
			}
		}
		if shrunk == "" {
			continue
		}
		// The server also shrinks files to free room, and the client's StreamState lacks the field that tells which.
		var info struct {
			State struct{ Lost *struct{ Bytes uint64 } }
		}
		reply, err := b.conn.RequestWithContext(ctx, "$JS.API.STREAM.INFO."+stream, []byte(`{"deleted_details":true}`))
		if err == nil {
			err = json.Unmarshal(reply.Data, &info)
		}
		if err != nil {
			return err
		}
		if info.State.Lost != nil {
			f.ledger.Damaged[stream] = fmt.Sprintf("%d bytes of its file %s could not be read", info.State.Lost.Bytes, shrunk)
		}
	}
	clear(f.full)
	if len(f.ledger.Damaged) == 0 {
		return nil
	}
	return f.save()
}

// save writes the ledger, if it has changed.
func (f *Folder) save() error {
	f.mu.Lock()
	f.ledger.Sum = f.ledger.sum()
	data, _ := json.Marshal(f.ledger)
	f.mu.Unlock()
	if f.dir == "" || bytes.Equal(data, f.saved) {
		return nil
	}
	path := filepath.Join(f.dir, LedgerFile)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err = os.Rename(file.Name(), path); err == nil {
		f.saved = data
	}
	return err
}

// watch has every write to JetStream checked against the ledger from now on.
func (f *Folder) watch(ctx context.Context, b *broker) error {
	f.ledger.Log, b.folder = b.log.CachedInfo().Config.Metadata, f
	return f.update(ctx, b)
}

// keep brings the ledger up to date, until the context ends.
func (f *Folder) keep(ctx context.Context, b *broker) error {
	for sleep(ctx, ledgerInterval) {
		if err := f.update(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) update(ctx context.Context, b *broker) error {
	for _, name := range streamNames {
		before := f.ends()[name]
		stream, err := b.js.Stream(ctx, name)
		if err != nil {
			return errors.Join(err, f.save())
		}
		extent := stream.CachedInfo().State
		if stream.CachedInfo().Config.Replicas > 1 { // a new leader may answer before it has caught up
			before = 0
		}
		_ = f.reach(name, before, extent.LastSeq) // Stream.Broken reports it
		if name == inboxStream {
			f.mu.Lock()
			f.ledger.Routed = max(extent.FirstSeq, 1) - 1
			f.mu.Unlock()
		}
	}
	return f.save()
}

// ends returns the last place known in each stream.
func (f *Folder) ends() map[string]uint64 {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.ledger.Last)
}

// reach notes where a stream ends. If that is short of where it must, this and every later call fails.
func (f *Folder) reach(stream string, least, end uint64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if end < least && len(f.ledger.Damaged) == 0 {
		f.ledger.Damaged[stream] = fmt.Sprintf("it went back to message %d, from %d, while the service ran", end, least)
		close(f.broken)
	}
	f.ledger.Last[stream] = max(f.ledger.Last[stream], end)
	for stream, cause := range f.ledger.Damaged {
		return damage([]Finding{newFinding(stream, cause, true)})
	}
	return nil
}

// Broken waits until a stream loses messages under the running service, as when an outside server
// restarts on damaged files, and returns the error to stop with. It returns nil once the context ends.
func (s *Stream) Broken(ctx context.Context) error {
	select {
	case <-s.broker.folder.broken:
		return s.broker.folder.reach(logStream, 0, 0)
	case <-ctx.Done():
		return nil
	}
}
