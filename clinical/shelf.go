package clinical

import (
	"maps"
	"math"
)

// sealFrom is how many facts a record in a Cohort holds before its blocks are sealed.
const sealFrom = 20_000

// A shelf keeps in memory the sealed blocks of one record, in a tenth of the room that their facts would take.
type shelf struct {
	blocks map[Block][]byte
	// sealAt is the number of facts at which to seal next. It doubles if events come out of order, as they would open the blocks again.
	sealAt   int
	reopened bool
}

// open gives the record back the blocks that an event may concern.
func (s *shelf) open(r *Record, e *Event) {
	var recall Recall
	recall.Add(r, e)
	for _, block := range recall.Blocks() {
		if recall.Wants(block, s.blocks[block]) {
			_ = r.Unseal(block, s.blocks[block]) // Seal packed it
			delete(s.blocks, block)
			s.reopened = true
		}
	}
}

// seal takes the record's blocks, if it has grown enough.
func (s *shelf) seal(r *Record) {
	if len(r.facts) < s.sealAt {
		return
	}
	if !s.reopened {
		maps.Copy(s.blocks, r.Seal(math.MaxInt))
	}
	s.sealAt, s.reopened = max(sealFrom, 2*len(r.facts)), false
}
