//go:build unix

package storetest

import "syscall"

// Freeze suspends the server, whose connections stay open, and returns the function that lets it go on.
func (s *Server) Freeze() (thaw func()) {
	signal := func(signal syscall.Signal) {
		if err := s.process.Process.Signal(signal); err != nil {
			s.tb.Error(err)
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}
