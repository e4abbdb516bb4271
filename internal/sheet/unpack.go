package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lookahead is how much of its content the result of Unpack can Peek at.
const Lookahead = 64 << 10

// Unpack returns the content of src: unzipped if it is gzip, and as UTF-8
// without the mark if it starts with a byte-order mark. If limit is positive,
// reading fails beyond that many unzipped bytes, or beyond MaxUnzip of the zipped ones.
func Unpack(src io.Reader, limit int64) (*bufio.Reader, error) {
	size := Lookahead
	if message, ok := src.(*bytes.Reader); ok { // a live feed brings many short ones
		size = min(size, message.Len()+1)
	}
	zipped := &sticky{src: src}
	content := bufio.NewReaderSize(zipped, size)
	if magic, _ := content.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip: %w", err)
		}
		content = bufio.NewReaderSize(&unzipper{unzipped, zipped, 0, limit}, Lookahead)
	}
	if first, _ := content.Peek(1); len(first) == 1 && first[0] >= 0xef {
		content = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), Lookahead)
	}
	return content, nil
}

// Start returns the first bytes of content that are still unread, up to Lookahead, and leaves them unread.
func Start(content *bufio.Reader) []byte {
	start, _ := content.Peek(content.Size()) // the next read returns the error
	return start
}

// maxRatio is above what a hospital's data are compressed by, and far below what gzip can reach.
const maxRatio = 250

// MaxUnzip returns the most bytes that so many zipped ones may stand for.
func MaxUnzip(zipped int64) int64 { return 16<<20 + maxRatio*zipped }

// sticky repeats an error, which a Peek would otherwise use up, and counts the bytes read.
type sticky struct {
	src  io.Reader
	err  error
	read int64
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.src.Read(p)
		s.read += int64(n)
	}
	return n, s.err
}

type unzipper struct {
	src         io.Reader
	zipped      *sticky
	read, limit int64
}

func (u *unzipper) Read(p []byte) (int, error) {
	if u.limit > 0 && u.read > u.limit {
		return 0, fmt.Errorf("it unzips to more than %d MiB: send it in parts", u.limit>>20)
	}
	if u.limit > 0 && u.read > MaxUnzip(u.zipped.read) {
		return 0, fmt.Errorf("it unzips to more than %d times its size: send it unzipped", maxRatio)
	}
	n, err := u.src.Read(p)
	u.read += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("damaged or cut-off gzip: %w", err)
	}
	return n, err
}
