package nettable

import (
	"bufio"
	"context"
	"io"
	"math/rand/v2"
	"strconv"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Sample writes rows drawn from the network as CSV. Each cell is left empty
// with the chance gaps.
func Sample(ctx context.Context, w io.Writer, net *dbn.Network, rows int, gaps float64, seed uint64) error {
	cells := make([][]string, net.Len())
	for i, v := range net.Variables() {
		for _, state := range v.States {
			cells[i] = append(cells[i], string(sheet.AppendCell(nil, state)))
		}
	}
	out, row, rng := bufio.NewWriterSize(w, 64<<10), make([]float64, net.Len()), rand.New(rand.NewPCG(seed, 8))
	line := appendRow(nil, namesOf(net.Variables()))
	for ; ctx.Err() == nil; rows-- {
		if _, err := out.Write(line); err != nil || rows <= 0 {
			return out.Flush()
		}
		net.Sample(row, rng)
		line = line[:0]
		for i, x := range row {
			switch {
			case gaps > 0 && rng.Float64() < gaps:
			case cells[i] != nil:
				line = append(line, cells[i][int(x)]...)
			default:
				line = strconv.AppendFloat(line, x, 'g', 9, 64)
			}
			line = append(line, ',')
		}
		line[len(line)-1] = '\n'
		if len(line) == 1 {
			line = appendRow(line[:0], nil)
		}
	}
	return ctx.Err()
}
