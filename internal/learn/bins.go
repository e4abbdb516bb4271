package learn

import (
	"math"
	"slices"

	"github.com/wardcast/wardcast/internal/parallel"
)

const (
	binCount   = 64   // bins of a column; the first holds missing values
	sampleSize = 8192 // about how many rows decide a column's bins or scale
)

// Binned holds inputs as trees need them: one byte for each value.
type Binned struct {
	rows    int
	columns []binnedColumn
	held    []int // the columns that Set stores
}

type binnedColumn struct {
	cuts   []float64          // bin b holds the values above cuts[b-2], up to cuts[b-1]
	padded *[binCount]float64 // the cuts, then infinities
	bins   []uint8            // by row
}

// Bin cuts each column of x into at most 63 bins of about equal counts.
func Bin(x [][]float64) *Binned {
	data := &Binned{rows: len(x), columns: make([]binnedColumn, width(x))}
	eachColumn(x, upTo(width(x)), func(i int, values []float64) {
		data.columns[i] = newColumn(values, len(values))
		for row, v := range values {
			data.columns[i].set(row, v)
		}
	})
	return data
}

// NewBinned makes room for so many rows, which [Binned.Set] then fills. It holds
// only the given columns, and takes their cuts from a sample of like rows.
func NewBinned(sample [][]float64, columns []int, rows int) *Binned {
	data := &Binned{rows: rows, columns: make([]binnedColumn, width(sample)), held: columns}
	eachColumn(sample, columns, func(i int, values []float64) {
		data.columns[columns[i]] = newColumn(values, rows)
	})
	return data
}

// Set stores one row. Different rows may be set at the same time.
func (data *Binned) Set(row int, x []float64) {
	for _, column := range data.held {
		data.columns[column].set(row, x[column])
	}
}

func newColumn(sample []float64, rows int) binnedColumn {
	c := binnedColumn{cuts: cutsOf(sortedSample(sample)), padded: new([binCount]float64), bins: make([]uint8, rows)}
	for i := copy(c.padded[:], c.cuts); i < binCount; i++ {
		c.padded[i] = math.Inf(1)
	}
	return c
}

func (c *binnedColumn) set(row int, v float64) {
	if math.IsNaN(v) {
		return
	}
	below := 0
	for step := binCount / 2; step > 0; step /= 2 {
		below += step * one(v > c.padded[(below+step-1)&(binCount-1)])
	}
	c.bins[row] = uint8(below + 1)
}

// cutsOf places cuts between distinct values: between all of them if they are
// few, and otherwise so that each bin takes its share of the values left.
func cutsOf(sorted []float64) []float64 {
	distinct := 1
	for i := 1; i < len(sorted); i++ {
		distinct += one(sorted[i] != sorted[i-1])
	}
	var cuts []float64
	for i, start := 1, 0; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			continue
		}
		binsLeft := binCount - 1 - len(cuts)
		distinct--
		if binsLeft > 1 && (distinct < binsLeft || (i-start)*binsLeft >= len(sorted)-start) {
			cuts, start = append(cuts, between(sorted[i-1], sorted[i])), i
		}
	}
	return cuts
}

func between(low, high float64) float64 {
	if middle := short(low/2 + high/2); low <= middle && middle < high {
		return middle
	}
	return low
}

// sortedSample returns the finite values, or an even sample if they are many.
func sortedSample(values []float64) []float64 {
	sample := make([]float64, 0, len(values))
	for _, v := range values {
		if math.Abs(v) <= math.MaxFloat64 {
			sample = append(sample, v)
		}
	}
	if n := len(sample); n > sampleSize {
		low, high := slices.Min(sample), slices.Max(sample)
		for i := range sampleSize {
			// The jitter keeps a period in the rows from hiding some values.
			sample[i] = sample[min(n-1, (i*n+int(mix(uint64(i))%uint64(n)))/sampleSize)]
		}
		sample = append(sample[:sampleSize], low, high)
	}
	slices.Sort(sample)
	return sample
}

// eachColumn calls do with the values of each of the columns, and its index
// among them. The values are lent for the call.
func eachColumn(x [][]float64, columns []int, do func(i int, values []float64)) {
	const together = 8 // a cache line of each row
	parallel.For((len(columns)+together-1)/together, func(block int) {
		some := columns[block*together : min(len(columns), (block+1)*together)]
		values := make([]float64, len(some)*len(x))
		for r, row := range x {
			for i, column := range some {
				values[i*len(x)+r] = row[column]
			}
		}
		for i := range some {
			do(block*together+i, values[i*len(x):][:len(x)])
		}
	})
}

func width(x [][]float64) int {
	if len(x) == 0 {
		return 0
	}
	return len(x[0])
}

// one compiles to an instruction that does not branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// mix is the SplitMix64 hash.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
