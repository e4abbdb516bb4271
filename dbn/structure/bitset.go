package structure

import (
	"math/bits"
	"slices"
)

// A bitset is a set of rows, or of nodes.
type bitset []uint64

func newBitset(n int) bitset    { return make(bitset, (n+63)/64) }
func (b bitset) has(i int) bool { return b[i/64]>>(i%64)&1 != 0 }
func (b bitset) add(i int)      { b[i/64] |= 1 << (i % 64) }

// intersect makes b the members that c and d share, and returns how many.
func (b bitset) intersect(c, d bitset) (n int) {
	c, d = c[:len(b)], d[:len(b)]
	for i := range b {
		both := c[i] & d[i]
		b[i] = both
		n += bits.OnesCount64(both)
	}
	return n
}

// list writes the members to dst, which must be just long enough.
func (b bitset) list(dst []int32) {
	n := 0
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			dst[n] = int32(i*64 + bits.TrailingZeros64(word))
			n++
		}
	}
}

const lowBits = 0x0101010101010101 // of each byte

// tally adds to each of 64 counts how many of the chosen words have that bit
// set. It sums eight words at a time with carry-save adders (Harley and Seal).
func tally(counts *[64]int32, words []uint64, chosen []int32) {
	for rows := range slices.Chunk(chosen, 8*255) { // so that no byte overflows
		var ones, twos, fours uint64
		var eights, rest lanes
		for ; len(rows) >= 8; rows = rows[8:] {
			var twosA, twosB, foursA, foursB, carry uint64
			twosA, ones = addBits(ones, words[rows[0]], words[rows[1]])
			twosB, ones = addBits(ones, words[rows[2]], words[rows[3]])
			foursA, twos = addBits(twos, twosA, twosB)
			twosA, ones = addBits(ones, words[rows[4]], words[rows[5]])
			twosB, ones = addBits(ones, words[rows[6]], words[rows[7]])
			foursB, twos = addBits(twos, twosA, twosB)
			carry, fours = addBits(fours, foursA, foursB)
			eights.add(carry)
		}
		for k := range rest {
			rest[k] = ones>>k&lowBits | twos>>k&lowBits<<1 | fours>>k&lowBits<<2
		}
		for _, r := range rows {
			rest.add(words[r])
		}
		for k := range 8 {
			for bit, high, low := k, eights[k], rest[k]; bit < 64; bit, high, low = bit+8, high>>8, low>>8 {
				counts[bit] += int32(high&255*8 + low&255)
			}
		}
	}
}

// addBits adds three words, bit by bit.
func addBits(a, b, c uint64) (carry, sum uint64) {
	odd := b ^ c
	return b&c | odd&a, odd ^ a
}

// lanes are 64 counters of a byte each. That of bit 8j+k is byte j of word k.
type lanes [8]uint64

func (l *lanes) add(word uint64) {
	l[0] += word & lowBits
	l[1] += word >> 1 & lowBits
	l[2] += word >> 2 & lowBits
	l[3] += word >> 3 & lowBits
	l[4] += word >> 4 & lowBits
	l[5] += word >> 5 & lowBits
	l[6] += word >> 6 & lowBits
	l[7] += word >> 7 & lowBits
}
