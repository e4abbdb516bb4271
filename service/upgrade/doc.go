// Package upgrade holds only tests. They show that all which release 1db36c8
// stored, in format 1, opens whole in the present program, and that the service
// then goes on. They drive the program through its commands and its HTTP API.
//
// The archives in testdata are that release's own output, on simulated patients,
// with the answers that it gave. Only the fields that users rely on are compared,
// so an added field breaks nothing. If a test fails, mend the program: the archives
// stand for what hospitals have on disk. To cover more, extend the scenario and write them anew:
//
//	go test ./service/upgrade -run Regenerate -program RELEASE_BINARY -regenerate RELEASE_SOURCE
//
// With -program alone, the tests run on that binary. The release passes them too.
//
// The wall clock cannot age the archives. Alert timers follow the events' clock.
// The log is kept for 100 years, and so are the checkpoints of ended stays, which
// by default expire in one. The tokens last 100 years, or had already expired.
package upgrade
