package train

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// A model's scores come in layers, one for each training. Each layer keeps a mark
// of every stay that it learnt from, since its scores of those would flatter it.

// maxLayers bounds a model that is adapted again and again.
const maxLayers = 5

// markOf is a checksum of the time of admission and the first two hours' readings.
// It holds no id, and stays the same when ids are replaced or the stay goes on.
func markOf(chart *clinical.Chart) uint32 {
	admitted := chart.Admitted()
	text := fmt.Append(nil, admitted.Unix())
	for code, series := range chart.Observations() {
		if latest, ok := series.Latest(admitted.Add(2 * time.Hour)); ok {
			text = fmt.Appendf(text, " %s %s", code, latest.Value)
		}
	}
	return crc32.ChecksumIEEE(text)
}

// recordSeen adds the marks of the job's stays, unless it made no layer.
func (j *job) recordSeen() {
	j.parts.Seen = slices.Clip(j.first.Seen)
	if len(j.parts.Scorers) == len(j.first.Scorers) {
		return
	}
	marks := make([]uint32, len(j.stays))
	for i, s := range j.stays {
		marks[i] = markOf(s.chart)
	}
	slices.Sort(marks)
	var packed []byte
	for _, mark := range slices.Compact(marks) {
		packed = binary.BigEndian.AppendUint32(packed, mark)
	}
	j.parts.Seen = append(j.parts.Seen, packed)
}

func unpack(layers ...[]byte) map[uint32]bool {
	marks, packed := map[uint32]bool{}, slices.Concat(layers...)
	for ; len(packed) >= 4; packed = packed[4:] {
		marks[binary.BigEndian.Uint32(packed)] = true
	}
	return marks
}

// keptLayers returns the parts without the first layer most of whose stays are among the charts, and
// without all later ones. It leaves room for a new layer. replaced says that even the first layer has gone.
func keptLayers(parts forecast.Parts, charts []*clinical.Chart) (kept forecast.Parts, replaced bool) {
	given := map[uint32]bool{}
	for _, chart := range charts {
		given[markOf(chart)] = true
	}
	layers := slices.IndexFunc(parts.Seen, func(layer []byte) bool {
		marks, again := unpack(layer), 0
		for mark := range marks {
			again += int(flag(given[mark]))
		}
		return 2*again > len(marks)
	})
	if layers < 0 {
		layers = maxLayers - 1
	}
	parts.Seen = atMost(parts.Seen, min(layers, maxLayers-1))
	parts.Scorers = slices.DeleteFunc(slices.Clone(parts.Scorers), func(s *score.Scorer) bool { return s.Layer >= min(layers, maxLayers-1) })
	return parts, layers == 0
}

// unseenBy returns the charts that no layer has learnt from.
func unseenBy(layers [][]byte, charts []*clinical.Chart) []*clinical.Chart {
	seen := unpack(layers...)
	return slices.DeleteFunc(slices.Clone(charts), func(chart *clinical.Chart) bool { return seen[markOf(chart)] })
}
