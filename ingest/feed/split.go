package feed

import "bytes"

// Splitter says how to cut a long input into parts that can each be read alone.
type Splitter struct {
	// Header must be repeated at the start of each part after the first.
	Header []byte
	// End returns the end of the last whole record in data, or 0 if there is none.
	End func(data []byte) int
	// Lines counts the line ends in data as the format's reader does.
	Lines func(data []byte) int
}

// EndOfLine returns the offset just after the last line feed, or 0.
func EndOfLine(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

// CountLines counts line feeds.
func CountLines(data []byte) int { return bytes.Count(data, []byte("\n")) }
